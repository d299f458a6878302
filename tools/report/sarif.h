/* SARIF 2.1.0, from which code review shows findings at their lines. */
#ifndef REDSPY_REPORT_SARIF_H
#define REDSPY_REPORT_SARIF_H

#include <stdio.h>

#include "findings/report.h"

/* Paths are relative to the checkout that holds the current folder. */
void sarif_write(FILE *out, const struct report *report);

#endif
