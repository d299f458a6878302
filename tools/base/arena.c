#include "base/arena.h"

#include <stdlib.h>

enum { CHUNK_BYTES = 32 << 10, ALIGNMENT = 8 };

static _Thread_local struct arena {
    struct pool *pool;
    char *next;
    size_t room;
} arena;

void *arena_allocate(size_t size)
{
    if (!arena.pool)
        return pool_malloc(size);
    if (size > CHUNK_BYTES / 4)
        return pool_allocate(arena.pool, 1, size);
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size > arena.room) {
        arena.next = pool_allocate(arena.pool, 1, CHUNK_BYTES);
        arena.room = CHUNK_BYTES;
    }
    arena.room -= size;
    arena.next += size;
    return arena.next - size;
}

void arena_free(void *memory)
{
    if (!arena.pool)
        free(memory);
}

void arena_enter(struct pool *pool)
{
    arena = (struct arena){.pool = pool};
}

void arena_leave(void)
{
    arena.pool = NULL;
}
