/* The Callgrind format, which callgrind_annotate and KCachegrind read. */
#ifndef REDSPY_REPORT_CALLGRIND_H
#define REDSPY_REPORT_CALLGRIND_H

#include <stdio.h>

#include "findings/report.h"

void callgrind_write(FILE *out, const struct report *report);

#endif
