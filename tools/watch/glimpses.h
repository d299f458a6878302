/*
 * Glimpses of a few pages of each large block, at moments that have nothing to do with allocator
 * calls. They tell a work array, which is zero or a copy only between steps, from one that stays
 * so.
 */
#ifndef REDSPY_WATCH_GLIMPSES_H
#define REDSPY_WATCH_GLIMPSES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/table.h"

struct remote;

enum { GLIMPSED_SPOTS = 4 };

/* The members of an "activity" record, and what they are made from. */
struct glimpsed {
    uint64_t looks, zero_looks, uniform_looks;
    double first_ms, last_ms, changed_ms;
    uint64_t hashes[GLIMPSED_SPOTS], changes[GLIMPSED_SPOTS]; /* a hash of 0 is none yet */
};

/* Adds to a table from a block's identity to its struct glimpsed. */
void glimpses_take(struct pool *pool, struct table *blocks, struct remote *remote, double time_ms);

uint64_t glimpses_most_changes(const struct glimpsed *block);

#endif
