/* The scan's part of a text report. */
#ifndef REDSPY_REPORT_TEXT_MEMORY_H
#define REDSPY_REPORT_TEXT_MEMORY_H

#include "profile/arrays.h"
#include "report/terminal.h"

/* ", 99% inspected in 6 snapshots" for the report's first line, if there were any. */
void text_memory_coverage(const struct terminal *terminal);

void text_memory(const struct terminal *terminal);
void text_memory_untouched(const struct terminal *terminal);

/* A line of advice for an array that the API analysed, if there is any. */
void text_memory_array_advice(const struct terminal *terminal, const struct array_call *call,
                              bool one_of_many);

#endif
