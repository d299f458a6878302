/* The values that JSON reports share. Each is a new reference, as json_pack's "o" takes. */
#ifndef REDSPY_REPORT_JSON_VALUES_H
#define REDSPY_REPORT_JSON_VALUES_H

#include <jansson.h>

#include "findings/report.h"

json_t *json_of_count(uint64_t count);  /* null for MODEL_UNKNOWN */
json_t *json_of_number(double number);  /* null unless finite */
json_t *json_of_text(const char *text); /* null for NULL; takes any bytes */
json_t *json_of_strings(const char *const *strings, size_t count);

/* What the parts of one JSON document share. Starts zeroed, but for the first two members. */
struct json_document {
    const struct report *report;
    bool indexes_contexts; /* a context is its index in the model, and NULL is null */
    json_t *stacks;        /* owns those built so far */
    struct pool pool;
    struct table stacks_by_context;
};

/* The values that were made from it stay valid. */
void json_document_release(struct json_document *document);

/* A list of frames, empty for NULL. It is built once and shared, so it must not be changed. */
json_t *json_of_context(struct json_document *document, const struct context *context);
json_t *json_of_object(struct json_document *document, const struct object *object);

#endif
