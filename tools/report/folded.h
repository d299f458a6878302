/* Folded stacks, which flame-graph renderers read. */
#ifndef REDSPY_REPORT_FOLDED_H
#define REDSPY_REPORT_FOLDED_H

#include <stdio.h>

#include "findings/report.h"

void folded_write(FILE *out, const struct report *report);

/* Wasted work, in microseconds: one graph cannot hold both bytes and time. */
void folded_write_work(FILE *out, const struct report *report);

#endif
