/* The lists "divisions", "fences" and "probe_sites" of a JSON report. */
#ifndef REDSPY_REPORT_JSON_PROBES_H
#define REDSPY_REPORT_JSON_PROBES_H

#include <jansson.h>

#include "report/json_values.h"

void json_probes_add_divisions(json_t *list, struct json_document *document);
void json_probes_add_fences(json_t *list, struct json_document *document);
void json_probes_add_sites(json_t *list, struct json_document *document);

#endif
