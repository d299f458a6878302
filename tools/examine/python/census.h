/* Counts what is in pymalloc's arenas. */
#ifndef REDSPY_EXAMINE_PYTHON_CENSUS_H
#define REDSPY_EXAMINE_PYTHON_CENSUS_H

#include "examine/python/data.h"

enum {
    ARENA_BYTES = PYTHON_ARENA_BYTES,
    ARENA_POOL_BYTES = 16384,
    ARENA_ALIGNMENT = 16,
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

struct arena {
    uintptr_t start;
    uint16_t site;
    bool is_import; /* no advice could be taken on its values */
    uint64_t resident_bytes;
    struct mark *marks;        /* or NULL */
    uint32_t *more_references; /* for each mark, beyond the first; NULL if none has any */
};

typedef LIST(struct arena) arena_list;

/* The objects of a site that no datum refers to. */
struct remainder {
    uint64_t arenas, bytes;
    uint64_t given_bytes; /* of those, to data */
    struct repeats repeats;
};

/*
 * Counts the objects by type, gives each datum those that it has marked, and lists the arrays.
 * Returns the remainders by site, or NULL if time ran out.
 */
const struct remainder *census_take(struct data *data, arena_list arenas);

#endif
