/* The text report's data-centric view. */
#ifndef REDSPY_REPORT_TEXT_DATA_H
#define REDSPY_REPORT_TEXT_DATA_H

#include "report/terminal.h"

void text_datacentric(const struct terminal *terminal);

#endif
