/* The sections of a text report on divisions and fences. */
#ifndef REDSPY_REPORT_TEXT_PROBES_H
#define REDSPY_REPORT_TEXT_PROBES_H

#include "report/page.h"

void text_probes_write_divisions(const struct page *page);
void text_probes_write_fences(const struct page *page);

#endif
