/* The page's call paths, frames and source lines, each stored once. */
#ifndef REDSPY_REPORT_HTML_CONTEXTS_H
#define REDSPY_REPORT_HTML_CONTEXTS_H

#include <jansson.h>

#include "findings/report.h"

/* Adds "contexts", "frames", "sources" and "changed_sources" for the contexts and static variables
 * that `json` names. Each of its "context" members must be an index into the model's list, or
 * null. */
void html_contexts_add(json_t *json, const struct report *report);

#endif
