/* Fills blocks so that their savings are known. */
#ifndef REDSPY_TESTS_MANY_ARRAYS_H
#define REDSPY_TESTS_MANY_ARRAYS_H

#include <stdlib.h>

#include "unit/tap.h"

enum { MIB = 1 << 20 };

/* Each fill is a side effect, so that no compiler drops it. */
#define KEPT __attribute__((noinline, unused)) static

static void *volatile newest;

/* No pattern holds, and equal seeds give equal contents. */
KEPT void fill_noise(void *block, size_t bytes, uint64_t seed)
{
    uint64_t *words = newest = block;
    seed = next_random(&seed);
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        words[i] = next_random(&seed);
}

/* Narrow: a quarter of the bytes would do. */
KEPT void fill_small(void *block, size_t bytes, uint64_t seed)
{
    int32_t *words = newest = block;
    seed = next_random(&seed);
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        words[i] = (int32_t)(next_random(&seed) % 200);
}

KEPT void fill_constant(void *block, size_t bytes, double value)
{
    double *words = newest = block;
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        words[i] = value;
}

#endif
