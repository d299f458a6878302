/* The scan's part of a JSON report. */
#ifndef REDSPY_REPORT_JSON_MEMORY_H
#define REDSPY_REPORT_JSON_MEMORY_H

#include <jansson.h>

#include "findings/memory.h"
#include "profile/arrays.h"
#include "report/json_values.h"

json_t *json_memory_finding(struct json_document *document, const struct memory_site *site);
void json_memory_add_findings(json_t *list, struct json_document *document);
void json_memory_add_untouched(json_t *list, struct json_document *document);
json_t *json_memory_snapshots(const struct report *report, const struct process *process);

/* Adds pattern, savable_bytes and advice, which are null if no pattern holds. */
void json_memory_add_advice(json_t *array, const struct array_call *call);

#endif
