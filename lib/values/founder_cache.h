/*
 * Lets an element join its approximate group with one comparison. Values are cut by their top bits
 * into stretches narrower than the tolerance. A line holds, oldest first, the earliest founders
 * that any value of one stretch matches. Founders that come later cannot take an element from
 * these, so a line is never wrong, only incomplete.
 *
 * Lines have no tags. Stretches that share a line are too far apart to match the same founder, so
 * a value that finds another's founders just misses.
 */
#ifndef REDSPY_VALUES_FOUNDER_CACHE_H
#define REDSPY_VALUES_FOUNDER_CACHE_H

#include "values/founders.h"
#include "values/mixer.h"

enum { FOUNDER_WAYS = 4 };

struct founder_line {
    double values[FOUNDER_WAYS];   /* 0, which nothing is near, in a free way */
    uint64_t joined[FOUNDER_WAYS]; /* elements not yet passed to the histogram */
};

struct founder_cache {
    struct founder_line *lines;
    uint64_t (*indexes)[FOUNDER_WAYS]; /* of each line's founders */
    double tolerance;
    unsigned stretch_shift, line_shift;
    uint64_t stretch_mask; /* the bits in which a stretch's elements differ */
};

struct histogram;

/* With the golden ratio, stretches that share one of 64 or more lines are at least 34 apart. */
static inline size_t founder_cache_place(const struct founder_cache *cache, double value)
{
    return (element_bits_of(value) >> cache->stretch_shift) * MIXER_GOLDEN >> cache->line_shift;
}

/*
 * Takes at most `most_bytes`, which is 6 KiB or more. Returns false if memory ran out; the cache
 * must be closed in any case.
 */
bool founder_cache_open(struct founder_cache *cache, const struct grouping_request *request,
                        const struct kernel_tools *tools, size_t most_bytes);

/*
 * For a finite value other than zero that missed: refills its line, passing on the counts there,
 * and gives the index of the earliest founder that it matches, if there is one.
 */
bool founder_cache_fill(struct founder_cache *cache, const struct founders *founders, double value,
                        struct histogram *histogram, uint64_t *index);

/* Passes all counts to the histogram, under their founders' indexes. */
void founder_cache_flush(struct founder_cache *cache, struct histogram *histogram);

void founder_cache_close(struct founder_cache *cache, const struct kernel_tools *tools);

#endif
