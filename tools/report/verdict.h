/* What redspy check says. */
#ifndef REDSPY_REPORT_VERDICT_H
#define REDSPY_REPORT_VERDICT_H

#include <stdio.h>

#include "findings/budget.h"

void verdict_write(FILE *out, const struct report *report, const struct budget *budget,
                   const struct budget_verdict *verdict);

#endif
