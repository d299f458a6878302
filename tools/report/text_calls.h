/* The text report's sections on what a program asked to have analysed. */
#ifndef REDSPY_REPORT_TEXT_CALLS_H
#define REDSPY_REPORT_TEXT_CALLS_H

#include "report/terminal.h"

void text_arrays(const struct terminal *terminal);
void text_registers(const struct terminal *terminal);

#endif
