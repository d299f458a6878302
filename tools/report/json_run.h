/* The parts of a JSON report that describe the run itself. */
#ifndef REDSPY_REPORT_JSON_RUN_H
#define REDSPY_REPORT_JSON_RUN_H

#include "findings/verdict.h"
#include "report/json_values.h"

void json_run_add_processes(json_t *list, struct json_document *document);
void json_run_add_gaps(json_t *list, struct json_document *document);

/* A new reference. */
json_t *json_run_verdict(const struct verdict *verdict);

#endif
