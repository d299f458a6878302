/* The malloc family. Each forwards to the host's allocator, whose blocks are left as they are. */
#include <errno.h>
#include <string.h>

#include "entry/bootstrap.h"
#include "entry/hooks.h"

EXPORT void *malloc(size_t bytes)
{
    if (hook_is_called_by_us())
        return bootstrap_allocate(bytes, 1);
    void *block = host.malloc(bytes);
    HOOK_NOTE(block, bytes, BLOCK_RECYCLED);
    return block;
}

/* SIZE_MAX on overflow, which every allocator refuses. */
static size_t multiply(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

EXPORT void *calloc(size_t count, size_t size)
{
    if (hook_is_called_by_us())
        return bootstrap_allocate(multiply(count, size), 1);
    void *block = host.calloc(count, size);
    HOOK_NOTE(block, count * size, BLOCK_ZEROED);
    return block;
}

static NOINLINE void free_slowly(void *block)
{
    if (!block || bootstrap_owns(block))
        return;
    hook_needs_host();
    struct block record;
    hook_forget_block(block, false, &record);
    host.free(block);
}

EXPORT void free(void *block)
{
    if (likely(tracking_forget_quickly((uintptr_t)block)))
        host.free(block);
    else
        free_slowly(block);
}

/* Our own blocks move to wherever malloc would put a new one. */
static NOINLINE void *move_own_block(void *old, size_t bytes)
{
    void *block = this_thread.inside ? bootstrap_allocate(bytes, 1) : host.malloc(bytes);
    if (block && old)
        memcpy(block, old, bytes < bootstrap_size_of(old) ? bytes : bootstrap_size_of(old));
    return block;
}

static void *resize(void *old, size_t bytes)
{
    uint8_t head = tracking_forget_quickly((uintptr_t)old);
    if (!head && (old ? bootstrap_owns(old) : this_thread.inside))
        return move_own_block(old, bytes);
    struct block record;
    bool had_record = !head && old && hook_forget_block(old, true, &record);
    void *block = host.realloc(old, bytes);

    /* NULL for 0 bytes means that the block was freed; otherwise, that it is still there. */
    if (unlikely(!block && bytes && head))
        tracking_restore_head((uintptr_t)old, head);
    if (unlikely(!block && bytes && had_record))
        tracking_restore(&record);
    return block;
}

EXPORT void *realloc(void *old, size_t bytes)
{
    bool by_us = hook_is_called_by_us();
    void *block = resize(old, bytes);
    if (!by_us)
        HOOK_NOTE(block, bytes, old ? BLOCK_RESIZED : BLOCK_RECYCLED);
    return block;
}

/* glibc's own is this, and would reach a realloc that the program defines: so does ours. */
EXPORT void *reallocarray(void *old, size_t count, size_t size)
{
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes))
        return realloc(old, bytes);
    errno = ENOMEM;
    return NULL;
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t bytes)
{
    if (hook_is_called_by_us())
        return (*result = bootstrap_allocate(bytes, alignment)) ? 0 : ENOMEM;
    int error = host.posix_memalign(result, alignment, bytes);
    if (!error)
        HOOK_NOTE(*result, bytes, BLOCK_RECYCLED);
    return error;
}

#define ALIGNED_HOOK(name, parameters, arguments, alignment, requested)                            \
    EXPORT void *name parameters                                                                   \
    {                                                                                              \
        if (hook_is_called_by_us())                                                                \
            return bootstrap_allocate(requested, alignment);                                       \
        void *block = host.name arguments;                                                         \
        HOOK_NOTE(block, requested, BLOCK_RECYCLED);                                               \
        return block;                                                                              \
    }

ALIGNED_HOOK(aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes), alignment, bytes)
ALIGNED_HOOK(memalign, (size_t alignment, size_t bytes), (alignment, bytes), alignment, bytes)
ALIGNED_HOOK(valloc, (size_t bytes), (bytes), PAGE_BYTES, bytes)
ALIGNED_HOOK(pvalloc, (size_t bytes), (bytes), PAGE_BYTES, page_ceiling(bytes))

EXPORT size_t malloc_usable_size(void *block)
{
    hook_needs_host();
    return bootstrap_owns(block) ? bootstrap_size_of(block) : host.malloc_usable_size(block);
}
