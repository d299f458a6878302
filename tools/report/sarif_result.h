/* Any finding as a result of SARIF: its message, its places and its fingerprint. */
#ifndef REDSPY_REPORT_SARIF_RESULT_H
#define REDSPY_REPORT_SARIF_RESULT_H

#include <jansson.h>

#include "findings/report.h"
#include "report/checkout.h"

#define SARIF_ROOT "%SRCROOT%"

struct sarif_result {
    const char *rule, *id, *text;
    bool is_note;                /* and not a warning: it is small, unsure, or costs something */
    const struct object *object; /* where it is; of code, only its context is set */
    const struct object *other;  /* a second place that it concerns, or NULL */
    const char *other_text;      /* what that is */
    json_t *properties;          /* a reference that is taken over */
};

/* These give new references. */
json_t *sarif_result_json(struct checkout *checkout, const struct report *report,
                          const struct sarif_result *result);
json_t *sarif_result_message(struct pool *pool, const char *text);
json_t *sarif_result_file_uri(struct pool *pool, const char *path);

#endif
