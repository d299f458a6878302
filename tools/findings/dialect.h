/* The number types that the language of a site has, and what it calls them. */
#ifndef REDSPY_FINDINGS_DIALECT_H
#define REDSPY_FINDINGS_DIALECT_H

#include "profile/model.h"

enum dialect { DIALECT_C, DIALECT_FORTRAN, DIALECT_NUMPY, DIALECT_RUST, DIALECTS };

/* One name is always one pointer. */
struct number_type {
    const char *name;
    uint64_t size;
    bool is_float;
};

/* Both are C's where nothing says otherwise. The context may be NULL. */
enum dialect dialect_of_context(const struct context *context);
enum dialect dialect_of_object(const struct object *object);

/* The smallest that holds the range. */
struct number_type dialect_integer(enum dialect dialect, int64_t minimum, int64_t maximum);
struct number_type dialect_single(enum dialect dialect);

#endif
