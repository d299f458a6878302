/* The profile.proto format, which `go tool pprof` and continuous profilers read. */
#ifndef REDSPY_REPORT_PPROF_H
#define REDSPY_REPORT_PPROF_H

#include <stdio.h>

#include "findings/report.h"

/* Gzipped, as such files are. */
void pprof_write(FILE *out, const struct report *report);

#endif
