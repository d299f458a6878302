/* Wasted work in text and JSON, in a report and in a comparison. */
#ifndef REDSPY_REPORT_WORK_H
#define REDSPY_REPORT_WORK_H

#include "report/sections.h"

void work_write_text(const struct terminal *terminal);
void work_add_json(json_t *list, struct json_document *document);

/* Null if no process was sampled. */
json_t *work_json_of_sampling(const struct report *report);

/* The terminal and the document are the later report's. */
void work_write_changes(const struct terminal *terminal, const struct report *before);
json_t *work_json_of_changes(struct json_document *document, const struct report *before);

#endif
