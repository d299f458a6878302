/* Where the memory is, at the moments that the page can show. */
#ifndef REDSPY_REPORT_HTML_ACCOUNTS_H
#define REDSPY_REPORT_HTML_ACCOUNTS_H

#include <jansson.h>

#include "findings/report.h"

/* `json` is the JSON report of `report`. Adds "accounts", of which the first is the one that the
 * text report shows, and replaces "sites" by those that they name. */
void html_accounts_add(json_t *json, const struct report *report);

#endif
