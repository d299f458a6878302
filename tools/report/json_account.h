/* The account of a JSON report. */
#ifndef REDSPY_REPORT_JSON_ACCOUNT_H
#define REDSPY_REPORT_JSON_ACCOUNT_H

#include "findings/account.h"
#include "report/json_values.h"

/* New references. */
json_t *json_account_of(const struct account *account);
json_t *json_account_element(const struct element *element);

void json_account_add_sites(json_t *list, struct json_document *document);

#endif
