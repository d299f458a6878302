/* What the page draws and the JSON report leaves out: totals, maps, top values, trends and
 * the data objects. */
#ifndef REDSPY_REPORT_HTML_DETAILS_H
#define REDSPY_REPORT_HTML_DETAILS_H

#include <jansson.h>

#include "findings/report.h"

/* `json` is the JSON report of `report`. Its "arrays" are cut to one call for each trend, and its
 * findings lose what the page does not read. page/report.d.ts describes the result. */
void html_details_add(json_t *json, const struct report *report);

#endif
