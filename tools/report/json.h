/* The JSON report. */
#ifndef REDSPY_REPORT_JSON_H
#define REDSPY_REPORT_JSON_H

#include <jansson.h>

#include "findings/report.h"

/* How contexts are given: as lists of frames, or by their place in the model. */
enum json_contexts { JSON_STACKS, JSON_INDEXES };

/* A new reference. */
json_t *json_of_report(const struct report *report, enum json_contexts contexts);
void json_write(FILE *out, const struct report *report);

#endif
