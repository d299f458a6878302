/* The text report's sections on the run itself. */
#ifndef REDSPY_REPORT_TEXT_RUN_H
#define REDSPY_REPORT_TEXT_RUN_H

#include "report/terminal.h"

/* What ran. */
void text_overview(const struct terminal *terminal);
/* The headline, if memory was scanned. */
void text_verdict(const struct terminal *terminal);
/* The ledger, if it was asked for. */
void text_overhead(const struct terminal *terminal);
/* The verdict's caveats. */
void text_caveats(const struct terminal *terminal);

#endif
