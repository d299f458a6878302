/* Counts the distinct values among many, and the commonest, in bounded memory. Starts zeroed. */
#ifndef REDSPY_EXAMINE_REPEATS_H
#define REDSPY_EXAMINE_REPEATS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"
#include "base/pool.h"

enum { REPEATS_COMMONEST = 5, REPEATS_MOST_SLOTS = 32768, REPEATS_LEADERS = 512 };

struct repeat {
    uint64_t hash, count;
    uintptr_t address; /* of one that has the value */
    uint32_t bytes, cost;
    uint8_t form; /* the caller's */
};

struct repeats {
    uint64_t count, cost;
    uint64_t distinct;     /* that `values` stand for */
    struct repeat *values; /* those whose hash ends in `level` zeros; fewer, if they are long */
    uint32_t *slots;       /* a hash table of them */
    size_t used, capacity; /* values, and slots */
    unsigned level;
    /* of the values that are dropped: a majority vote for each of some hashes */
    struct repeat *leaders;
};

/* Parts of repeats_add. */
void repeats_place(struct repeats *repeats, struct pool *pool, const struct repeat *value);

ALWAYS_INLINE struct repeat *repeats_value_in(const struct repeats *repeats, uint32_t slot)
{
    return &repeats->values[slot % REPEATS_MOST_SLOTS - 1];
}

ALWAYS_INLINE void repeats_merge(struct repeat *known, const struct repeat *value)
{
    known->count += value->count;
    known->cost = value->cost ? value->cost : known->cost;
}

/* One such value in so many is kept. A long one that was dropped would pass for many copies. */
ALWAYS_INLINE uint64_t repeats_odds_of(const struct repeats *repeats, uint32_t bytes)
{
    enum { SHORT_BYTES = 64 };
    unsigned length = 31 - (unsigned)__builtin_clz(bytes / SHORT_BYTES | 1);
    return (uint64_t)1 << (repeats->level > length ? repeats->level - length : 0);
}

ALWAYS_INLINE bool repeats_keeps(const struct repeats *repeats, uint64_t hash, uint32_t bytes)
{
    return !(hash & (repeats_odds_of(repeats, bytes) - 1));
}

ALWAYS_INLINE void repeats_vote(struct repeats *repeats, struct repeat value)
{
    struct repeat *leader = &repeats->leaders[(value.hash >> 48) % REPEATS_LEADERS];
    if (leader->hash == value.hash)
        leader->count += value.count;
    else if (leader->count > value.count)
        leader->count -= value.count;
    else
        *leader = (struct repeat){value.hash,  value.count, value.address,
                                  value.bytes, value.cost,  value.form};
}

/* `cost` is what one more copy takes. With a `count`, so many things share that copy. */
ALWAYS_INLINE void repeats_add(struct repeats *repeats, struct pool *pool, struct repeat value)
{
    value.count += !value.count;
    repeats->count += value.count;
    repeats->cost += value.cost;
    if (repeats->level && !repeats_keeps(repeats, value.hash, value.bytes)) {
        repeats_vote(repeats, value);
        return;
    }
    uint32_t slot = repeats->used ? repeats->slots[value.hash >> 32 & (repeats->capacity - 1)] : 0;
    if (slot && repeats_value_in(repeats, slot)->hash == value.hash)
        repeats_merge(repeats_value_in(repeats, slot), &value);
    else
        repeats_place(repeats, pool,
                      &(struct repeat){value.hash, value.count, value.address, value.bytes,
                                       value.cost, value.form});
}

/* Adds all that another has counted. It may take over that one's tables, whose pool must last. */
void repeats_absorb(struct repeats *repeats, struct pool *pool, struct repeats other);

uint64_t repeats_distinct(const struct repeats *repeats);
/* About how many values have come just so often. */
uint64_t repeats_seen(const struct repeats *repeats, uint64_t times);
/* How often one value has come, or 0 if that is not known. */
uint64_t repeats_times(const struct repeats *repeats, uint64_t hash, uint32_t bytes);
uint64_t repeats_copy_bytes(const struct repeats *repeats);

/* Fills in `best`, which starts zeroed, with the commonest first. */
void repeats_rank(const struct repeats *repeats, struct repeat best[REPEATS_COMMONEST + 1]);

#endif
