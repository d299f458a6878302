/* The JSON report. */
#ifndef REDSPY_REPORT_JSON_H
#define REDSPY_REPORT_JSON_H

#include <jansson.h>

#include "findings/report.h"

/* A new reference. */
json_t *json_of_report(const struct report *report);
void json_write(FILE *out, const struct report *report);

#endif
