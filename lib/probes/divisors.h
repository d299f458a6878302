/*
 * The most frequent divisors of one site. Pure.
 *
 * Up to DIVISORS_HELD values are counted exactly, in a table without collisions that trampolines
 * read too. Once it is full, other values go uncounted, except that a sample of them displace the
 * least frequent, as in the Space-Saving algorithm. A count is never too high.
 */
#ifndef REDSPY_PROBES_DIVISORS_H
#define REDSPY_PROBES_DIVISORS_H

#include <stdbool.h>

#include "base/compiler.h"

enum { DIVISOR_SLOT_BITS = 4, DIVISOR_SLOTS = 1 << DIVISOR_SLOT_BITS, DIVISORS_HELD = 8 };

struct divisor {
    uint64_t value, count;
};

struct divisors {
    uint64_t multiplier;
    bool full;
    /* A free slot has a count of 0, and a value that belongs in another. */
    uint64_t values[DIVISOR_SLOTS], counts[DIVISOR_SLOTS];
    uint64_t credits[DIVISOR_SLOTS]; /* what each may have had before it was let in */
};

void divisors_start(struct divisors *divisors);

/* Counts a value once, letting it in if need be. It stands for `weight` executions. */
void divisors_add(struct divisors *divisors, uint64_t value, uint64_t weight);

/* The bits that a positive divisor may have. */
static inline uint64_t divisors_magnitude_mask(unsigned bits, bool is_signed)
{
    return UINT64_MAX >> (64 - bits + is_signed);
}

/* `value` is zero-extended. */
static inline bool divisors_is_power_of_two(uint64_t value, uint64_t magnitude_mask)
{
    return ((value ^ (value - 1)) & magnitude_mask) > value - 1;
}

#endif
