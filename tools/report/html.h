/* The report as one web page that needs nothing else. Its sources are in page/. */
#ifndef REDSPY_REPORT_HTML_H
#define REDSPY_REPORT_HTML_H

#include <stdio.h>

#include "findings/report.h"

void html_write(FILE *out, const struct report *report);

#endif
