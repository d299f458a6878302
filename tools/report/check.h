/* What redspy check says. */
#ifndef REDSPY_REPORT_CHECK_H
#define REDSPY_REPORT_CHECK_H

#include <stdio.h>

#include "findings/budget.h"

void check_write(FILE *out, const struct report *report, const struct budget *budget,
                 const struct budget_result *result);

#endif
