/* Which heap block, mapping or static variable holds an address. In a session. */
#ifndef REDSPY_OBJECTS_OBJECT_H
#define REDSPY_OBJECTS_OBJECT_H

#include "objects/blocks.h"
#include "objects/statics.h"

enum object_kind { OBJECT_UNKNOWN, OBJECT_HEAP, OBJECT_MAPPED, OBJECT_STATIC };

struct object {
    enum object_kind kind;
    uintptr_t start;
    uint64_t bytes;
    context_id context;          /* where it was allocated, if known */
    const struct module *module; /* static variables only */
    const char *symbol;          /* likewise */
    const char *name;            /* the kernel's, of a mapping that no hook saw */
    bool merged;                 /* the context is only what many have in common */
};

struct object object_at(uintptr_t address);
struct object object_of_block(const struct block *block);

/* Adds the member "object" to a record. */
void object_describe(struct record *record, const struct object *object);

#endif
