/* What the page says of the run and its processes beyond the JSON report. */
#ifndef REDSPY_REPORT_HTML_RUN_H
#define REDSPY_REPORT_HTML_RUN_H

#include <jansson.h>

#include "findings/report.h"

/* `json` is the JSON report of `report`. Adds "overview", "meanings" and members of the processes
 * and the caveats, which page/report.d.ts describes. */
void html_run_add(json_t *json, const struct report *report);

#endif
