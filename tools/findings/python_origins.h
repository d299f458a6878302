/* What python_sites.c and python_copies.c know of a site of the library's, over all snapshots. */
#ifndef REDSPY_FINDINGS_PYTHON_ORIGINS_H
#define REDSPY_FINDINGS_PYTHON_ORIGINS_H

#include "measure/python.h"
#include "profile/python.h"
#include "profile/scan.h"

struct part {
    const struct python_data *data;
    uint64_t bytes;
    bool is_own; /* its elements, and not objects that they refer to */
};

typedef LIST(struct part) part_list;

/* What one examination found in a site of the library's. */
struct breakdown {
    const struct live_site *listing;
    part_list parts;
    uint64_t bytes, named_bytes;
};

struct origin {
    LIST(struct breakdown *) breakdowns;
    bool has_names;
    part_list copied; /* what it holds temporary copies of; its breakdowns are then void */
};

struct splitter {
    struct model *model;
    struct pool scratch;
    struct scan_records *scan;
    struct table origins, breakdowns;
};

static inline struct origin *origin_of(struct splitter *splitter, const struct object *object)
{
    const uintptr_t key[] = {(uintptr_t)object->context,
                             (uintptr_t)object->variable,
                             (uintptr_t)object->name,
                             object->merged,
                             object->kind,
                             object->bytes < BLOCK_LARGE_BYTES};
    void **slot = table_slot(&splitter->scratch, &splitter->origins, key, sizeof key);
    return *slot = *slot ? *slot : POOL_NEW(&splitter->scratch, struct origin);
}

static inline bool is_arena(const struct object *object)
{
    return object->kind == OBJECT_MAPPED && object->bytes == PYTHON_ARENA_BYTES;
}

static inline const struct object *object_of(const struct python_data *data)
{
    return &data->contents->object;
}

static inline bool is_same(const struct python_data *a, const struct python_data *b)
{
    return a->form != PYTHON_OBJECTS && a->address == b->address && a->block == b->block &&
           a->element.name == b->element.name && a->shares.items->bytes == b->shares.items->bytes;
}

#endif
