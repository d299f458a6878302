/* The JSON of memory by type, and of members. */
#ifndef REDSPY_REPORT_JSON_TYPES_H
#define REDSPY_REPORT_JSON_TYPES_H

#include "findings/members.h"
#include "report/json_values.h"

void json_types_add(json_t *list, struct json_document *document);

/* NULL gives an empty list. */
json_t *json_types_members(const member_advice_list *members);

#endif
