#include "entry/bootstrap.h"

#include <errno.h>
#include <stdint.h>

#include "lifecycle/start.h"

enum { ARENA_BYTES = 256 * 1024, MIN_ALIGNMENT = 16 };

/* Each block follows its size. Nothing is ever reused, and only one thread runs at this time. */
static _Alignas(MIN_ALIGNMENT) char arena[ARENA_BYTES];
static size_t used;

void *bootstrap_allocate(size_t bytes, size_t alignment)
{
    alignment = alignment < MIN_ALIGNMENT ? MIN_ALIGNMENT : alignment;
    size_t start = used + sizeof(size_t);
    start += -((uintptr_t)arena + start) % alignment;
    if (!start_is_under_way() || start >= ARENA_BYTES || bytes > ARENA_BYTES - start) {
        if (start_is_relocated())
            errno = ENOMEM;
        return NULL;
    }
    used = start + bytes;
    ((size_t *)(arena + start))[-1] = bytes;
    return arena + start;
}

bool bootstrap_owns(const void *block)
{
    return (uintptr_t)block - (uintptr_t)arena < ARENA_BYTES;
}

size_t bootstrap_size_of(const void *block)
{
    return ((const size_t *)block)[-1];
}
