/* Types as a program's source declares them. */
#ifndef REDSPY_PROFILE_DECLARED_H
#define REDSPY_PROFILE_DECLARED_H

#include <stdint.h>

#include "base/pool.h"

enum declared_kind {
    DECLARED_SIGNED,
    DECLARED_UNSIGNED, /* bool too */
    DECLARED_FLOAT,
    DECLARED_POINTER,
    DECLARED_CHAR,   /* plain char, which is text; int8_t and uint8_t are integers */
    DECLARED_STRUCT, /* a complex number too */
    DECLARED_OTHER,  /* unions, bit-fields, and the parts of a complex number */
};

/* Members of nested structs and base classes are flattened, so none is itself a struct. */
struct declared_member {
    const char *name; /* "position.x" */
    const char *type_name;
    enum declared_kind kind; /* of its elements, if it is an array */
    uint64_t offset, size;   /* the size of the whole member */
    uint64_t element_size;   /* the same, unless it is an array */
};

enum { DECLARED_MAX_MEMBERS = 64 };

struct declared_type {
    const char *name; /* "double", "uint32_t", "struct particle", "char *" */
    enum declared_kind kind;
    uint64_t size;                        /* never 0 */
    LIST(struct declared_member) members; /* of a struct: the first DECLARED_MAX_MEMBERS */
    bool is_foreign; /* a struct from the system's headers, which cannot be changed */
};

#endif
