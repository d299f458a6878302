/* What there is to look at: live blocks and static variables, by site. In a session. */
#ifndef REDSPY_SCAN_INVENTORY_H
#define REDSPY_SCAN_INVENTORY_H

#include "base/residency.h"
#include "base/usage.h"
#include "objects/object.h"
#include "scan/stale.h"

enum { INVENTORY_MAX_SITES = 128 };

struct target {
    struct object object;
    uint64_t serial; /* 0 for a static variable */
    uint64_t weight; /* the bytes that it stands for */
    uint64_t notes[STALE_NOTES];
    block_id id;
    bool shared_mapping;

    /* Filled in by the survey. */
    uint8_t likeness;
    uint16_t group;
    uint64_t own_bytes;            /* resident in pages that no other process maps */
    uint64_t hash, resident_bytes; /* the hash is 0 unless all of it was read and is not constant */
};

struct inventory_site {
    struct target *targets; /* by address */
    size_t count;
    uint64_t resident_bytes, absent_bytes; /* scaled, for sampled blocks */
};

struct inventory {
    struct target *targets;
    size_t count, capacity;
    struct inventory_site sites[INVENTORY_MAX_SITES]; /* the heaviest */
    size_t site_count;
    uint64_t live_bytes; /* the weight of all blocks, whether or not they are targets */
};

static inline bool inventory_is_sampled(const struct target *target)
{
    return target->object.bytes < BLOCK_LARGE_BYTES;
}

/* The bytes that a block stands for. */
static inline uint64_t inventory_block_weight(const struct block *block)
{
    return block->weight > block->bytes ? block->weight : block->bytes;
}

struct target inventory_target_of(block_id id, const struct block *block);

/*
 * Whether a forked child has left most of the target as it inherited it. It is then its parent's
 * to report.
 */
bool inventory_is_inherited(struct residency *residency, const struct target *target);

/* Reads now the symbol tables that inventory_take could need. */
void inventory_prepare(void);

/* False if memory ran out. Either way, release it. `forked` says that this is a forked child. */
bool inventory_take(struct inventory *inventory, struct residency *residency, struct usage usage,
                    bool forked);
void inventory_release(struct inventory *inventory);

#endif
