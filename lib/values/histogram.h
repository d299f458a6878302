/*
 * Counts how often each value occurs, in whichever way suits: narrow values index an array, others
 * go to a hash table, and to partitions once that outgrows the cache. While a long array has few
 * values, a dictionary counts them first.
 */
#ifndef REDSPY_VALUES_HISTOGRAM_H
#define REDSPY_VALUES_HISTOGRAM_H

#include "values/counter.h"
#include "values/dictionary.h"
#include "values/partitions.h"

enum { HISTOGRAM_LONG = 1 << 17 }; /* values, from which on a plan for them pays */

enum histogram_method {
    HISTOGRAM_DIRECT,
    HISTOGRAM_HASHED,
    HISTOGRAM_PARTITIONED,
    HISTOGRAM_FAILED
};

struct histogram {
    const struct kernel_tools *tools;
    enum histogram_method
        method; /* HISTOGRAM_FAILED once memory ran out; additions are then ignored */
    size_t width;
    uint64_t capacity, room;
    uint64_t *direct;
    struct dictionary *few; /* or NULL */
    bool has_many;
    struct counter counter;
    struct partitions partitions;
    size_t queued;
    uint64_t values[BATCH_VALUES], weights[BATCH_VALUES];
};

/* The most that a histogram acquires, apart from 12 MiB. */
static inline uint64_t histogram_bytes(size_t width, uint64_t capacity)
{
    return capacity * width + capacity / 4 * 3;
}

/* For values of `width` bytes. What would take the total weight past `capacity` is ignored. */
void histogram_open(struct histogram *histogram, const struct kernel_tools *tools, size_t width,
                    uint64_t capacity);

/* Adds each of at most BATCH_VALUES packed values once. */
void histogram_add_each(struct histogram *histogram, const void *values, size_t count);

void histogram_flush(struct histogram *histogram);

/* Spares growing step by step, for about so many different values in all. */
void histogram_expect(struct histogram *histogram, uint64_t distinct);

static inline void histogram_add(struct histogram *histogram, uint64_t value, uint64_t weight)
{
    if (!weight || weight > histogram->room)
        return;
    histogram->room -= weight;
    histogram->values[histogram->queued] = value;
    histogram->weights[histogram->queued] = weight;
    if (++histogram->queued == BATCH_VALUES)
        histogram_flush(histogram);
}

/* Notes every value in the summary. Returns false if memory ran out, now or earlier. */
bool histogram_count(struct histogram *histogram, struct count_summary *summary);

void histogram_close(struct histogram *histogram);

#endif
