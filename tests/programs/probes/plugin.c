/* A library that divides by DIVISOR: once in its constructor, and once for each call. */
#include "probes.h"

#ifndef DIVISOR
#define DIVISOR 8
#endif

static NOINLINE uint64_t in_plugin(uint64_t value)
{
    return divide(value, DIVISOR);
}

__attribute__((constructor)) static void construct(void)
{
    in_plugin(1);
}

uint64_t plugin_divide(uint64_t value)
{
    return in_plugin(value);
}
