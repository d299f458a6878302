/* Where a running process's threads are, so that their variables can be found. */
#ifndef REDSPY_SNAPSHOT_THREADS_H
#define REDSPY_SNAPSHOT_THREADS_H

#include "snapshot/subject.h"

/*
 * Stops one thread at a time, for as long as it takes to copy its registers and its stack, and only
 * if that cannot show. Of the other sleeping ones only the stack pointer and the instruction are
 * known. Those that compute are left alone unless it is `deep`.
 */
void threads_read(struct subject *subject, bool deep);

#endif
