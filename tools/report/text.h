/* The report for people. */
#ifndef REDSPY_REPORT_TEXT_H
#define REDSPY_REPORT_TEXT_H

#include <stdio.h>

#include "findings/report.h"

void text_write(FILE *out, const struct report *report);
void text_write_snapshots(FILE *out, const struct report *report);

/* What a run ends with: a screen at most. Its last line says how to read the profiles.
 * `shared` says that there are several, in a folder that holds other runs too. */
void text_write_summary(FILE *out, const struct report *report, const char *folder, bool shared);

#endif
