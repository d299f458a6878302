/* The malloc family. Each forwards to the host's allocator, whose blocks are left as they are. */
#include <errno.h>

#include "context/python.h"
#include "entry/bootstrap.h"
#include "entry/hooks.h"

/* Leaves the hook, unless it is to track the block. */
#define RETURN_UNLESS_TRACKING(bootstrapped, forwarded)                                            \
    do {                                                                                           \
        enum hook_route route = hook_route();                                                      \
        if (route == HOOK_BOOTSTRAPS)                                                              \
            return bootstrapped;                                                                   \
        if (route == HOOK_FORWARDS)                                                                \
            return forwarded;                                                                      \
    } while (0)

static NOINLINE void *malloc_slowly(size_t bytes)
{
    RETURN_UNLESS_TRACKING(bootstrap_allocate(bytes, 1), host.malloc(bytes));
    void *block = host.malloc(bytes);
    HOOK_NOTE(block, bytes, BLOCK_RECYCLED);
    return block;
}

EXPORT void *malloc(size_t bytes)
{
    return hook_takes_as_usual(bytes) ? hook_note_usual(host.malloc(bytes), bytes)
                                      : malloc_slowly(bytes);
}

/* SIZE_MAX on overflow, which every allocator refuses. */
static size_t multiply(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

static NOINLINE void *calloc_slowly(size_t count, size_t size)
{
    RETURN_UNLESS_TRACKING(bootstrap_allocate(multiply(count, size), 1), host.calloc(count, size));
    void *block = host.calloc(count, size);
    HOOK_NOTE(block, count * size, BLOCK_ZEROED);
    return block;
}

EXPORT void *calloc(size_t count, size_t size)
{
    size_t bytes = multiply(count, size);
    return hook_takes_as_usual(bytes) ? hook_note_usual(host.calloc(count, size), bytes)
                                      : calloc_slowly(count, size);
}

static NOINLINE void free_slowly(void *block)
{
    if (!block || bootstrap_owns(block))
        return;
    hook_needs_host();
    hook_forget_freed_block(block);
    if (!python_uses_after_free(block))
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
    char *block =
        hook_route() == HOOK_BOOTSTRAPS ? bootstrap_allocate(bytes, 1) : host.malloc(bytes);
    /* Not by memcpy, which is out of reach before relocation. */
    for (size_t i = 0; block && old && i < bytes && i < bootstrap_size_of(old); i++)
        block[i] = ((volatile char *)old)[i];
    return block;
}

ALWAYS_INLINE void *resize(void *old, size_t bytes)
{
    uint8_t head = tracking_forget_quickly((uintptr_t)old);
    if (!head && (old ? bootstrap_owns(old) : hook_route() == HOOK_BOOTSTRAPS))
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

static NOINLINE void *realloc_slowly(void *old, size_t bytes)
{
    enum hook_route route = hook_route();
    if (route == HOOK_FORWARDS)
        return bootstrap_owns(old) ? move_own_block(old, bytes) : host.realloc(old, bytes);
    void *block = resize(old, bytes);
    if (route == HOOK_TRACKS)
        HOOK_NOTE(block, bytes, old ? BLOCK_RESIZED : BLOCK_RECYCLED);
    return block;
}

/* Interpreters allocate everything this way. */
EXPORT void *realloc(void *old, size_t bytes)
{
    return !old && hook_takes_as_usual(bytes) ? hook_note_usual(host.realloc(NULL, bytes), bytes)
                                              : realloc_slowly(old, bytes);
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
    RETURN_UNLESS_TRACKING((*result = bootstrap_allocate(bytes, alignment)) ? 0 : ENOMEM,
                           host.posix_memalign(result, alignment, bytes));
    int error = host.posix_memalign(result, alignment, bytes);
    if (!error)
        HOOK_NOTE(*result, bytes, BLOCK_RECYCLED);
    return error;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own */
#define ALIGNED_HOOK(name, parameters, arguments, alignment, requested)                            \
    EXPORT void *name parameters                                                                   \
    {                                                                                              \
        RETURN_UNLESS_TRACKING(bootstrap_allocate(requested, alignment), host.name arguments);     \
        void *block = host.name arguments;                                                         \
        HOOK_NOTE(block, requested, BLOCK_RECYCLED);                                               \
        return block;                                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

ALIGNED_HOOK(aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes), alignment, bytes)
ALIGNED_HOOK(memalign, (size_t alignment, size_t bytes), (alignment, bytes), alignment, bytes)
ALIGNED_HOOK(valloc, (size_t bytes), (bytes), PAGE_BYTES, bytes)
ALIGNED_HOOK(pvalloc, (size_t bytes), (bytes), PAGE_BYTES, page_ceiling(bytes))

EXPORT size_t malloc_usable_size(void *block)
{
    if (bootstrap_owns(block))
        return bootstrap_size_of(block);
    hook_needs_host();
    return host.malloc_usable_size(block);
}
