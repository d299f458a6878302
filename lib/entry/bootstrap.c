#include "entry/bootstrap.h"

#include <errno.h>
#include <stdint.h>

#include "lifecycle/start.h"

enum { MIN_ALIGNMENT = 16 };

/* Each block follows its size. Nothing is ever reused, and only one thread runs at this time. */
_Alignas(MIN_ALIGNMENT) char bootstrap_arena[BOOTSTRAP_BYTES];
static size_t used;

void *bootstrap_allocate(size_t bytes, size_t alignment)
{
    alignment = alignment < MIN_ALIGNMENT ? MIN_ALIGNMENT : alignment;
    size_t start = used + sizeof(size_t);
    start += -((uintptr_t)bootstrap_arena + start) % alignment;
    if (!start_is_under_way() || start >= BOOTSTRAP_BYTES || bytes > BOOTSTRAP_BYTES - start) {
        if (start_is_relocated())
            errno = ENOMEM;
        return NULL;
    }
    used = start + bytes;
    ((size_t *)(bootstrap_arena + start))[-1] = bytes;
    return bootstrap_arena + start;
}

size_t bootstrap_size_of(const void *block)
{
    return ((const size_t *)block)[-1];
}
