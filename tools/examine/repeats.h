/* Counts the distinct values among many, and the commonest, in bounded memory. Starts zeroed. */
#ifndef REDSPY_EXAMINE_REPEATS_H
#define REDSPY_EXAMINE_REPEATS_H

#include <stdint.h>

#include "base/pool.h"

enum { REPEATS_COMMONEST = 5 };

struct repeat {
    uint64_t hash, count;
    uintptr_t address; /* of one that has the value */
    uint32_t bytes, cost;
    uint8_t form; /* the caller's */
};

struct repeats {
    uint64_t count, cost;
    uint64_t distinct;    /* that those in the table stand for */
    struct repeat *table; /* of those whose hash ends in `level` zeros; fewer, if they are long */
    size_t used, capacity;
    unsigned level;
    struct repeat *leaders; /* a majority vote for each of some hashes, once the table lacks any */
};

/* `cost` is what one more copy takes. With a `count`, so many things share that copy. */
void repeats_add(struct repeats *repeats, struct pool *pool, const struct repeat *value);

uint64_t repeats_distinct(const struct repeats *repeats);
/* About how many values have come just so often. */
uint64_t repeats_seen(const struct repeats *repeats, uint64_t times);
/* How often one value has come, or 0 if that is not known. */
uint64_t repeats_times(const struct repeats *repeats, uint64_t hash, uint32_t bytes);
uint64_t repeats_copy_bytes(const struct repeats *repeats);

/* Fills in `best`, which starts zeroed, with the commonest first. */
void repeats_rank(const struct repeats *repeats, struct repeat best[REPEATS_COMMONEST + 1]);

#endif
