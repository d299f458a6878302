/* The inner loops of grouping. Every set gives the same results. */
#ifndef REDSPY_VALUES_GROUPING_STEPS_H
#define REDSPY_VALUES_GROUPING_STEPS_H

#include <stddef.h>
#include <stdint.h>

#include "values/counter.h"
#include "values/founder_cache.h"
#include "values/mixer.h"

enum {
    BLOCK_ELEMENTS = 64, /* one bit each in a mask */
    PATTERN_BYTES = 64,
};

/*
 * Whole blocks of packed elements, and what to compare them with: as many other elements, or, if
 * `repeated`, PATTERN_BYTES filled with one.
 */
struct comparison {
    const char *elements, *others;
    bool repeated;
    size_t blocks;
};

struct grouping_steps {
    /* These two set a bit for each element that equals, or as a double matches, its counterpart. */
    void (*mark_equal)(const struct comparison *comparison, size_t width, uint64_t *masks);
    void (*mark_matching)(const struct comparison *comparison, double tolerance, uint64_t *masks);

    /* How many elements of a whole chunk equal their predecessors. */
    size_t (*count_adjacent)(const char *elements, size_t width);
    uint64_t (*count_marks)(const uint64_t *masks, size_t blocks);

    /* Fills `batch` from at most BATCH_VALUES packed 8-byte values. */
    void (*mix)(const struct mixer *mixer, const void *values, size_t count, struct mixed *batch);

    /* Adds a batch to a counter that has room for it. Without `weights` each key counts once. */
    void (*count)(struct counter *counter, const struct mixed *batch, const uint64_t *weights);

    /* Counts packed doubles into the cache up to the first miss, and returns how many it took. */
    size_t (*join)(const struct founder_cache *cache, const void *values, size_t count);
};

extern const struct grouping_steps grouping_steps_scalar, grouping_steps_avx2,
    grouping_steps_avx512;

static inline const struct grouping_steps *grouping_steps_for(const struct kernel_tools *tools)
{
    return tools->vectors == VECTORS_AVX512 ? &grouping_steps_avx512
           : tools->vectors == VECTORS_AVX2 ? &grouping_steps_avx2
                                            : &grouping_steps_scalar;
}

#endif
