/*
 * Serves what libc and the loader allocate on our behalf during start-up, when the host's malloc
 * is not known yet and should not be touched, and what the host allocates before we are relocated.
 * Any thread may later free or resize such a block.
 *
 * After start-up it refuses: the only callers then are libc functions, such as qsort, that manage
 * without, and a session must not enter the host's allocator.
 */
#ifndef REDSPY_ENTRY_BOOTSTRAP_H
#define REDSPY_ENTRY_BOOTSTRAP_H

#include <stdbool.h>
#include <stddef.h>

#include "base/compiler.h"

enum { BOOTSTRAP_BYTES = 256 * 1024 };
extern HIDDEN char bootstrap_arena[BOOTSTRAP_BYTES];

/* Zeroed, or NULL with errno set. */
void *bootstrap_allocate(size_t bytes, size_t alignment);

ALWAYS_INLINE bool bootstrap_owns(const void *block)
{
    return (uintptr_t)block - (uintptr_t)bootstrap_arena < BOOTSTRAP_BYTES;
}

size_t bootstrap_size_of(const void *block);

#endif
