/* Where the memory is, and when it was looked at. */
#ifndef REDSPY_REPORT_TEXT_ACCOUNT_H
#define REDSPY_REPORT_TEXT_ACCOUNT_H

#include "report/terminal.h"

void text_account(const struct terminal *terminal);

/* What --snapshots prints. */
void text_account_snapshots(const struct terminal *terminal);

#endif
