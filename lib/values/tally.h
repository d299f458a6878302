/*
 * Counts how often each value occurs, in whichever way suits: narrow values index an array, others
 * go to a hash table, and to partitions once that outgrows the cache.
 */
#ifndef REDSPY_VALUES_TALLY_H
#define REDSPY_VALUES_TALLY_H

#include "values/counter.h"
#include "values/partitions.h"

enum tally_method { TALLY_DIRECT, TALLY_HASHED, TALLY_PARTITIONED, TALLY_FAILED };

struct tally {
    const struct kernel_tools *tools;
    enum tally_method method; /* TALLY_FAILED once memory ran out; additions are then ignored */
    size_t width;
    uint64_t capacity, room;
    uint64_t *direct;
    struct counter counter;
    struct partitions partitions;
    size_t queued;
    uint64_t values[BATCH_VALUES], weights[BATCH_VALUES];
};

/* The most that a tally acquires, apart from 12 MiB. */
static inline uint64_t tally_bytes(size_t width, uint64_t capacity)
{
    return capacity * width + capacity / 4 * 3;
}

/* For values of `width` bytes. What would take the total weight past `capacity` is ignored. */
void tally_open(struct tally *tally, const struct kernel_tools *tools, size_t width,
                uint64_t capacity);

/* Adds each of at most BATCH_VALUES packed values once. */
void tally_add_each(struct tally *tally, const void *values, size_t count);

void tally_flush(struct tally *tally);

static inline void tally_add(struct tally *tally, uint64_t value, uint64_t weight)
{
    if (!weight || weight > tally->room)
        return;
    tally->room -= weight;
    tally->values[tally->queued] = value;
    tally->weights[tally->queued] = weight;
    if (++tally->queued == BATCH_VALUES)
        tally_flush(tally);
}

/* Notes every value in the summary. Returns false if memory ran out, now or earlier. */
bool tally_count(struct tally *tally, struct count_summary *summary);

void tally_close(struct tally *tally);

#endif
