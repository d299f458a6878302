/* What the hooks share. */
#ifndef REDSPY_ENTRY_HOOKS_H
#define REDSPY_ENTRY_HOOKS_H

#include "base/host.h"
#include "lifecycle/start.h"
#include "objects/tracking.h"

/* Every hook begins with this, with hook_is_called_by_us or with hook_route. */
ALWAYS_INLINE void hook_needs_host(void)
{
    if (unlikely(!host.resolved))
        start_resolve_host();
}

ALWAYS_INLINE bool hook_is_called_by_us(void)
{
    hook_needs_host();
    return unlikely(this_thread.inside);
}

/* What an allocator hook does with a call. */
enum hook_route { HOOK_TRACKS, HOOK_BOOTSTRAPS, HOOK_FORWARDS };

ALWAYS_INLINE enum hook_route hook_route(void)
{
    if (unlikely(!host.tracked)) {
        if (!start_is_relocated() || hook_is_called_by_us())
            return HOOK_BOOTSTRAPS;
        return host.tracked ? HOOK_TRACKS : HOOK_FORWARDS;
    }
    return unlikely(this_thread.inside) ? HOOK_BOOTSTRAPS : HOOK_TRACKS;
}

/*
 * Whether a block of that size is the usual one: tracked, small and not sampled. If so, it has been
 * counted towards the next sample, and hook_note_usual must follow. This way needs no frame.
 */
ALWAYS_INLINE bool hook_takes_as_usual(size_t bytes)
{
    if (unlikely(!host.tracked || this_thread.inside || bytes >= BLOCK_LARGE_BYTES ||
                 this_thread.until_sample < (int64_t)bytes))
        return false;
    this_thread.until_sample -= (int64_t)bytes;
    return true;
}

/* Both return the block, which may be NULL. */
void *hook_note_first_in_line(void *block, size_t bytes);

ALWAYS_INLINE void *hook_note_usual(void *block, size_t bytes)
{
    return likely(tracking_mark_quickly((uintptr_t)block, bytes))
               ? block
               : hook_note_first_in_line(block, bytes);
}

void hook_note_block(void *block, size_t bytes, enum block_origin origin, uintptr_t return_address,
                     const uintptr_t *frame);

/* A macro, so that the frame is that of the hook itself. `block` may be NULL. */
#define HOOK_NOTE(block, bytes, origin)                                                            \
    do {                                                                                           \
        if (likely(block) && unlikely(!tracking_note_quickly((uintptr_t)(block), bytes)))          \
            hook_note_block(block, bytes, origin, (uintptr_t)__builtin_return_address(0),          \
                            __builtin_frame_address(0));                                           \
    } while (0)

/*
 * Forgets a block that tracking_forget_quickly did not, after showing it to the scan. Returns
 * whether it had a record, which is then left in *record.
 */
bool hook_forget_block(void *block, bool resizing, struct block *record);

/* The same for a block that is gone for good. */
void hook_forget_freed_block(void *block);

/* Both withdraw hooks that would hide a later plug-in's functions. In the session of start-up. */
void sized_free_start(void);
void operators_start(void);

#endif
