/* The pages of one module's trampolines, mapped where its jumps reach. One session at a time. */
#ifndef REDSPY_PROBES_ARENA_H
#define REDSPY_PROBES_ARENA_H

#include "probes/span.h"

struct arena_page {
    uintptr_t start;
    uint64_t taken; /* a bit for every 64 bytes */
};

/* Empty when zeroed. */
struct arena {
    struct arena_page *pages;
    size_t count, capacity;
};

/*
 * Takes writable room that the jump can reach, or returns 0. It is never where the program's heap
 * or main stack may grow.
 */
uintptr_t arena_take(struct arena *arena, const struct reach *reach, size_t bytes);

/* Makes the pages executable and read-only. Returns 0 or a negative errno value. */
int arena_seal(const struct arena *arena);

/* Unmaps everything and leaves it empty. */
void arena_release(struct arena *arena);

#endif
