/* Typed access to the members of one record, for the parsers in profile/parsers.c.
 *
 * A getter that meets a missing or wrong member notes the cause and returns a harmless value (0,
 * "", an empty list; NULL for a context), so a parser need not check: when it returns, the reader
 * reports the first cause with the file and line, and nothing reads the model. */
#ifndef REDSPY_PROFILE_RECORD_H
#define REDSPY_PROFILE_RECORD_H

#include <jansson.h>

#include "base/phrase.h"
#include "profile/model.h"

/* What lasts while one profile is read. */
struct reading {
    struct pool pool;
    struct table modules, contexts, symbols, register_sites;
    LIST(struct missing_symbol) named_symbols;
    const char *obstacle; /* of the last end record */
    struct phrase error;  /* empty while all is well */
};

/* A record, or a value inside one. Passed by value. */
struct record {
    json_t *json;
    const char *name; /* for messages */
    struct model *model;
    struct process *process;
    struct pool *pool; /* the model's: keep what you parse here */
    struct reading *reading;
};

__attribute__((format(printf, 2, 3))) void record_fail(struct record record, const char *format,
                                                       ...);

/* In all of these, a NULL `name` means the value itself: use that for the items of a list. */
bool record_has(struct record record, const char *name); /* present and not null */
uint64_t record_unsigned(struct record record, const char *name);
uint64_t record_at_most(struct record record, const char *name, uint64_t limit);
uint64_t record_optional(struct record record, const char *name); /* or MODEL_UNKNOWN */
int64_t record_signed(struct record record, const char *name);
uint64_t record_hex(struct record record, const char *name); /* a string of 1 to 16 hex digits */
double record_number(struct record record, const char *name);
bool record_bool(struct record record, const char *name);
bool record_flag(struct record record, const char *name); /* false if absent */
/* Strings belong to the model, and equal ones are one pointer. */
const char *record_string(struct record record, const char *name);
const char *record_optional_string(struct record record, const char *name);
/* The string's index among `choices`, which end with NULL. */
unsigned record_choice(struct record record, const char *name, const char *const *choices);

struct record record_child(struct record record, const char *name); /* a JSON object */
struct record record_list(struct record record, const char *name);
size_t record_length(struct record list);
struct record record_item(struct record list, size_t index);

/* The member "context", or NULL if that is null or absent. */
const struct context *record_context(struct record record);
/* The member "module", or NULL likewise. */
const struct module *record_module(struct record record);
/* A data object: kind, bytes, context, name, merged, symbol, module and offset. */
struct object record_object(struct record record, const char *name);

#endif
