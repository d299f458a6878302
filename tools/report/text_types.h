/* The table of memory by type. */
#ifndef REDSPY_REPORT_TEXT_TYPES_H
#define REDSPY_REPORT_TEXT_TYPES_H

#include "report/terminal.h"

void text_types(const struct terminal *terminal);

#endif
