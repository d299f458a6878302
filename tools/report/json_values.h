/* The values that JSON reports share. Each is a new reference, as json_pack's "o" takes. */
#ifndef REDSPY_REPORT_JSON_VALUES_H
#define REDSPY_REPORT_JSON_VALUES_H

#include <jansson.h>

#include "profile/model.h"

json_t *json_of_count(uint64_t count);                  /* null for MODEL_UNKNOWN */
json_t *json_of_number(double number);                  /* null unless finite */
json_t *json_of_text(const char *text);                 /* null for NULL; takes any bytes */
json_t *json_of_context(const struct context *context); /* [] for NULL */
json_t *json_of_object(const struct object *object);

/* Between these two, each context is built once and shared, so it must not be changed. */
void json_share_contexts(void);
void json_unshare_contexts(void);

/* While this is on, a context is given as its index in the model, and NULL as null. */
void json_index_contexts(bool on);

#endif
