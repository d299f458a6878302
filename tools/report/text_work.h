/* Wasted work in text. */
#ifndef REDSPY_REPORT_TEXT_WORK_H
#define REDSPY_REPORT_TEXT_WORK_H

#include "report/terminal.h"

void text_work(const struct terminal *terminal);

/* The terminal is the later report's. */
void text_work_changes(const struct terminal *terminal, const struct report *before);

#endif
