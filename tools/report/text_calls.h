/* The text report's sections on what a program asked to have analysed. */
#ifndef REDSPY_REPORT_TEXT_CALLS_H
#define REDSPY_REPORT_TEXT_CALLS_H

#include "report/page.h"

void text_arrays(const struct page *page);
void text_registers(const struct page *page);

#endif
