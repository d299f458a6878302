/* A core file, the kernel's or gcore's, as a subject. */
#ifndef REDSPY_SNAPSHOT_CORE_H
#define REDSPY_SNAPSHOT_CORE_H

#include "snapshot/subject.h"

/* NULL, or else what is wrong with it. The file stays open, and is the caller's to close. */
const char *core_open(struct subject *subject, int file);

#endif
