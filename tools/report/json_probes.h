/* The lists "divisions", "fences" and "probe_sites" of a JSON report. */
#ifndef REDSPY_REPORT_JSON_PROBES_H
#define REDSPY_REPORT_JSON_PROBES_H

#include <jansson.h>

#include "findings/report.h"

void json_probes_add_divisions(json_t *list, const struct report *report);
void json_probes_add_fences(json_t *list, const struct report *report);
void json_probes_add_sites(json_t *list, const struct report *report);

#endif
