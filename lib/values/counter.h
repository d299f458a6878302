/* A hash table from value to count. A bucket is one cache line, searched by one comparison. */
#ifndef REDSPY_VALUES_COUNTER_H
#define REDSPY_VALUES_COUNTER_H

#include "values/grouping.h"
#include "values/mixer.h"

enum {
    COUNTER_WAYS = 4,
    COUNTER_CACHED_BUCKETS = 1 << 17, /* 8 MiB */
    COUNTER_MOST_KEYS_PER_BUCKET = 2, /* on average; 4% of keys have then overflowed */
};

/* Filled from the left; key 0 is a free way. A full bucket overflows into the next. */
struct counter_bucket {
    uint64_t keys[COUNTER_WAYS], counts[COUNTER_WAYS];
};

struct counter {
    const struct kernel_tools *tools;
    struct counter_bucket *buckets; /* mixer.places of them */
    struct mixer mixer;
    size_t used;
    uint64_t zero_key_count; /* of the one value whose key looks like a free way */
};

struct counted {
    uint64_t value, count;
};

/* What is kept of all the counts. */
struct count_summary {
    uint64_t threshold; /* set by the caller: the least count of a frequent value */
    uint64_t distinct, largest;
    size_t frequent_count;
    struct counted frequent[GROUPING_MAX_GROUPS];
};

/* `count` may be 0. */
static inline void count_summary_note(struct count_summary *summary, uint64_t value, uint64_t count)
{
    summary->distinct += count != 0;
    summary->largest = count > summary->largest ? count : summary->largest;
    if (count >= summary->threshold && summary->frequent_count < GROUPING_MAX_GROUPS)
        summary->frequent[summary->frequent_count++] = (struct counted){value, count};
}

/* These three return false if memory ran out; the counter must be closed in any case. */
bool counter_open(struct counter *counter, const struct kernel_tools *tools, size_t buckets);

/* Grows at once for about so many values, as far as the table stays fast. */
bool counter_reserve(struct counter *counter, uint64_t values);

/*
 * Takes at most BATCH_VALUES packed 8-byte values, growing as needed. Without `weights` each
 * counts once.
 */
bool counter_add(struct counter *counter, const void *values, const uint64_t *weights,
                 size_t count);

/* Whether the table has grown to the largest size that is fast, and is about to grow again. */
bool counter_outgrows_cache(const struct counter *counter);

/* Notes every value in the summary, and forgets it. */
void counter_drain(struct counter *counter, struct count_summary *summary);

void counter_close(struct counter *counter);

/* For the inner loops. There must be a free way. */
static inline void counter_put(struct counter *counter, uint64_t key, size_t place, uint64_t weight)
{
    if (!key) {
        counter->zero_key_count += weight;
        return;
    }
    for (;; place = place + 1 < counter->mixer.places ? place + 1 : 0) {
        struct counter_bucket *bucket = &counter->buckets[place];
        unsigned fitting = 0;
#pragma GCC unroll 4
        for (unsigned way = 0; way < COUNTER_WAYS; way++)
            fitting |= (unsigned)((bucket->keys[way] == key) | !bucket->keys[way]) << way;
        if (fitting) {
            int way = __builtin_ctz(fitting);
            counter->used += !bucket->keys[way];
            bucket->keys[way] = key;
            bucket->counts[way] += weight;
            return;
        }
    }
}

#endif
