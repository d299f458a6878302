/* Counts what is in pymalloc's arenas. */
#ifndef REDSPY_EXAMINE_PYTHON_CENSUS_H
#define REDSPY_EXAMINE_PYTHON_CENSUS_H

#include "examine/python/data.h"

enum {
    ARENA_BYTES = PYTHON_ARENA_BYTES,
    ARENA_POOL_BYTES = 16384,
    ARENA_ALIGNMENT = 16,
    ARENA_SIZE_CLASSES = DATA_LARGEST_IN_ARENA / ARENA_ALIGNMENT,
    ARENA_KINDS = 2 * ARENA_SIZE_CLASSES,
    ARENA_MARK_BYTES = 32, /* no object that has a value is smaller */
};

struct pool_header {
    uint64_t used;
    uintptr_t first_free, next, previous;
    uint32_t arena, size_class, fresh_offset, last_offset;
};

enum { ARENA_MARKS = ARENA_BYTES / ARENA_MARK_BYTES, MARK_MOST_DATA = INT16_MAX };

struct mark {
    uint16_t datum : 15; /* its number, from 1 */
    uint16_t half : 1;   /* in which the object starts: a neighbour's header may fill the other */
};

static inline bool census_half_of(uintptr_t object)
{
    return object / ARENA_ALIGNMENT % 2;
}

static inline bool census_is_text(const struct python_type *type)
{
    return type->sort == SORT_STR || type->sort == SORT_BYTES;
}

/* Blocks are of one kind if they have one size, and either all or none are str or bytes. */
static inline uint8_t census_kind_of(uint32_t size_class, bool is_text)
{
    return (uint8_t)(2 * size_class + is_text);
}

struct arena {
    uintptr_t start;
    uint16_t site;
    bool is_import;     /* no advice could be taken on its values */
    uint8_t first_kind; /* of the block for which it was opened */
    uint64_t serial, resident_bytes;
    uint16_t makers[ARENA_KINDS]; /* the site that made its blocks of each kind */
    struct mark *marks;           /* or NULL */
    uint32_t *more_references;    /* for each mark, beyond the first; NULL if none has any */
};

typedef LIST(struct arena) arena_list;

/* The objects of a site that no datum refers to. */
struct remainder {
    uint64_t arenas, bytes;
    uint64_t given_bytes; /* of those, to data and to other sites */
    uint64_t *made_bytes; /* by site: what it has made in their arenas; or NULL */
    struct repeats repeats;
};

/*
 * Counts the objects by type, gives each datum those that it has marked, and lists the arrays.
 * Returns the remainders by site, or NULL if time ran out.
 */
const struct remainder *census_take(struct data *data, arena_list arenas);

#endif
