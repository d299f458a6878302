/* Counts how often a site has got to some point with memory of about one size. Lock-free. */
#ifndef REDSPY_SCAN_TURNS_H
#define REDSPY_SCAN_TURNS_H

#include "base/index.h"

enum { TURN_BITS = 12 };

struct turns {
    _Atomic uint32_t counts[1 << TURN_BITS];
};

/* An interpreter allocates unrelated arrays at one site, and a growing one has many sizes. */
static inline uint32_t turns_take(struct turns *turns, uint64_t site, uint64_t bytes)
{
    return ++turns->counts[index_home(site << 6 | (unsigned)__builtin_clzll(bytes | 1), TURN_BITS)];
}

#endif
