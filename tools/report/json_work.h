/* Wasted work in JSON. */
#ifndef REDSPY_REPORT_JSON_WORK_H
#define REDSPY_REPORT_JSON_WORK_H

#include "report/json_values.h"

void json_work_add(json_t *list, struct json_document *document);

/* Null if no process was sampled. */
json_t *json_work_sampling(const struct report *report);

/* The document is the later report's. Null if either run has too few samples. */
json_t *json_work_changes(struct json_document *document, const struct report *before);

#endif
