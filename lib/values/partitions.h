/*
 * Counts more different values than a table in cache can hold. Values are first dealt out by hash,
 * and each partition is then counted on its own.
 */
#ifndef REDSPY_VALUES_PARTITIONS_H
#define REDSPY_VALUES_PARTITIONS_H

#include "values/counter.h"

/* A list of pages, newest first. Only the newest is partly filled. */
struct pile {
    char *next, *end;
};

struct partitions {
    const struct kernel_tools *tools;
    size_t width;
    size_t count;
    uint64_t factor; /* odd, as is the count */
    /* One pile of each kind for each partition. */
    struct pile *singles; /* hash */
    struct pile *repeats; /* hash, count */
    char *pool, *free_page;
    size_t pool_bytes;
    uint64_t capacity;
};

/*
 * For values of 4 or 8 bytes, whose weights the caller keeps within `capacity` in all. Takes at
 * most `width` + 3/4 bytes for each, and 3 MiB. Returns false if memory ran out; the partitions
 * must be closed in any case.
 */
bool partitions_open(struct partitions *partitions, const struct kernel_tools *tools, size_t width,
                     uint64_t capacity);

/* As counter_add. */
void partitions_add(struct partitions *partitions, const void *values, const uint64_t *weights,
                    size_t count);

/* Notes every value in the summary. Returns false if memory ran out. */
bool partitions_count(const struct partitions *partitions, struct count_summary *summary);

void partitions_close(struct partitions *partitions);

#endif
