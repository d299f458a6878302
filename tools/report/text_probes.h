/* The sections of a text report on divisions and fences. */
#ifndef REDSPY_REPORT_TEXT_PROBES_H
#define REDSPY_REPORT_TEXT_PROBES_H

#include "report/terminal.h"

void text_probes_write_divisions(const struct terminal *terminal);
void text_probes_write_fences(const struct terminal *terminal);

#endif
