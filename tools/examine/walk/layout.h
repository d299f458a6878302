/* Types as the walk needs them: where their values are, and where they lead on. */
#ifndef REDSPY_WALK_LAYOUT_H
#define REDSPY_WALK_LAYOUT_H

#include "examine/repeats.h"
#include "examine/walk/cache.h"
#include "symbols/entry.h"
#include "symbols/lookup.h"

/* What a member has held, in its own struct and wherever that is nested. */
struct range {
    uint64_t count, first; /* the first one's bits, or its hash */
    int64_t minimum, maximum;
    bool varies, nonzero, fractional, needs_double;
};

/* The number by which a container, or an optional value, is seen to hold nothing. */
struct vacancy {
    uint64_t offset, size, value; /* the size is 0 if there is none */
};

/* Members of nested structs and of bases are flattened. */
struct field {
    struct declared_member declared;
    uint64_t alignment;
    struct range *range;    /* NULL if it is not to be measured */
    struct vacancy vacancy; /* if it has one, its range is of whether it holds something */
    char filler;            /* what follows the text in an array of letters */
    uint64_t differs_from;  /* a bit for each of the first fields that it has been unequal to */
    struct repeats repeats; /* of an array */
    /* Of an array, in all objects read: not in RAM or scattered; and in pieces not all 0. */
    uint64_t absent_bytes, filled_bytes;
};

/* A part of an object that may lead to other blocks. */
struct step {
    const struct container *container; /* walk/containers.h */
    const char *path;                  /* the member; empty for the whole object */
    uint64_t offset;
    uint64_t at[3];         /* the container's own */
    struct vacancy vacancy; /* of the container */
    bool is_internal;       /* to a library's class that has no handler */
    Dwarf_Die target;       /* what it holds or points to */
    struct lookup *lookup;
    struct layout *element; /* the target's, once it is needed */

    uint64_t spent;         /* of its allowance: walk_charge */
    uintptr_t last_address; /* that it has led to */
    struct holder *last_holder;
};

struct layout {
    const char *name;
    Dwarf_Die entry;
    struct lookup *lookup;
    enum declared_kind kind;
    uint64_t size, alignment;                            /* the size is never 0 */
    bool is_library, has_vtable, is_flexible, is_linked; /* the last: it points to its like */
    struct vacancy vacancy;
    LIST(struct field) fields;
    LIST(struct step) steps;
    uint64_t packed_size; /* in the best order, if that is smaller */
    const char *order;

    uint64_t read_objects;
    struct type_total *total; /* walk/results.c */
};

/* Starts zeroed, but for the pool. */
struct layouts {
    struct pool *pool;
    struct table by_entry, by_name;
    int depth;
};

/* One for all units that define the type. NULL for void, a function, or an unknown size. */
struct layout *layout_of(struct layouts *layouts, struct lookup *lookup, Dwarf_Die type);

static inline struct layout *layout_of_target(struct layouts *layouts, struct step *step)
{
    if (!step->element && step->target.addr &&
        !(step->element = layout_of(layouts, step->lookup, step->target)))
        step->target.addr = NULL;
    return step->element;
}

/* A struct that points to its like, before a round number of bytes, is a header and no array. */
static inline bool layout_fills(const struct layout *layout, uint64_t bytes)
{
    return bytes == layout->size ||
           (bytes % layout->size == 0 && !layout->has_vtable &&
            !(layout->is_linked && (bytes < PAGE_BYTES || bytes % PAGE_BYTES == 0)));
}

/* Adds a member's fields and steps to a record that is being made. */
void layout_add_part(struct layouts *layouts, struct layout *layout, const char *name,
                     uint64_t offset, struct layout *part, bool is_opaque);

/* Finds a member by name, among bases and members' members too. Adds its place to *offset. */
bool layout_find(Dwarf_Die record, const char *name, uint64_t *offset, Dwarf_Die *type);

/* Adds consecutive objects to the figures of their members. */
void layout_measure(struct layout *layout, struct pool *pool, struct cache *cache,
                    uintptr_t address, uint64_t count);

#endif
