/*
 * The founders of approximate groups, found by value. Only a founder's index is stored: that gives
 * its age, the array gives its value, and so the set is no larger than an array of floats even if
 * every element founds a group. Values here are finite and not zero.
 */
#ifndef REDSPY_VALUES_FOUNDERS_H
#define REDSPY_VALUES_FOUNDERS_H

#include "values/grouping.h"

/* Founders lie about a tolerance apart, so a search meets half of this at most. */
enum { FOUNDERS_MOST_NEARBY = 48 };

struct founder {
    uint64_t index;
    double value;
};

struct founders {
    const struct grouping_request *request;
    const struct kernel_tools *tools;
    char *slots; /* each is 0, or index + 1 with bits of the hash above it */
    size_t slot_count, slot_bytes;
    uint64_t slot_mask, index_mask;
    uint64_t seed;
    uint64_t reach; /* the greatest distance between the ranks of matching values */
    unsigned cell_shift;
};

size_t founders_slot_bytes(const struct grouping_request *request);

/* Returns false if memory ran out; the set must be closed in any case. */
bool founders_open(struct founders *founders, const struct grouping_request *request,
                   const struct kernel_tools *tools, size_t slots);

/* The caller leaves at least one slot free. */
void founders_add(struct founders *founders, struct founder founder);

/*
 * Lists at least the founders that are within `matches` successive matches of the values from
 * `inner` (the nearest to zero) to `outer`, which lie within a tolerance of each other.
 */
size_t founders_find(const struct founders *founders, double inner, double outer, unsigned matches,
                     struct founder nearby[FOUNDERS_MOST_NEARBY]);

/* Takes any value. */
void founders_prefetch(const struct founders *founders, double value);

void founders_close(struct founders *founders);

#endif
