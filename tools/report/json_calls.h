/* The lists of a JSON report that calls of the API fill. */
#ifndef REDSPY_REPORT_JSON_CALLS_H
#define REDSPY_REPORT_JSON_CALLS_H

#include "report/json_values.h"

void json_calls_add_arrays(json_t *list, struct json_document *document);
void json_calls_add_registers(json_t *list, struct json_document *document);

#endif
