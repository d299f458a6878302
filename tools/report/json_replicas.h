/* A JSON report's list of blocks that are identical across processes. */
#ifndef REDSPY_REPORT_JSON_REPLICAS_H
#define REDSPY_REPORT_JSON_REPLICAS_H

#include <jansson.h>

#include "report/json_values.h"

void json_replicas_add(json_t *list, struct json_document *document);

#endif
