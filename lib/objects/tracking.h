/*
 * Which heap blocks are live. Lock-free. Note a block after the allocator has returned it, and
 * forget it before the allocator gets it back: another thread may reuse the address at once.
 */
#ifndef REDSPY_OBJECTS_TRACKING_H
#define REDSPY_OBJECTS_TRACKING_H

#include "objects/shadow.h"
#include "state/thread.h"

/* Notes a small block that is not sampled, unless it is the first in its line. */
ALWAYS_INLINE bool tracking_mark_quickly(uintptr_t start, size_t bytes)
{
    _Atomic uint8_t *head = shadow_granule_at(start);
    if (unlikely(!head))
        return false;
    shadow_mark_small(head, start, bytes, 0);
    this_thread.untimed_hooks++;
    return true;
}

/* The same for any. */
void tracking_mark(uintptr_t start, size_t bytes);

/* Handles the usual small block. On false, call tracking_note. */
ALWAYS_INLINE bool tracking_note_quickly(uintptr_t start, size_t bytes)
{
    return likely(bytes < BLOCK_LARGE_BYTES && (this_thread.until_sample -= (int64_t)bytes) >= 0) &&
           tracking_mark_quickly(start, bytes);
}

/* Forgets the usual small block and returns its head. On 0, call tracking_find_start. */
ALWAYS_INLINE uint8_t tracking_forget_quickly(uintptr_t start)
{
    _Atomic uint8_t *granule = shadow_granule_at(start);
    uint8_t head = likely(granule) ? granule_get(granule) : 0;
    if (unlikely(head < LEAST_HEAD || head & HEAD_SAMPLED))
        return 0;
    granule_set(granule, 0);
    this_thread.untimed_hooks++;
    return head;
}

/*
 * Notes a block whose start, size and origin are filled in. If it gets a record, this completes
 * *block, with the context of `caller`, and returns the id.
 */
block_id tracking_note(struct block *block, const struct machine_frame *caller);

/* Of a new block. Such pages leave with it, and are no pool's. */
bool tracking_has_own_mapping(const struct block *block);

/* The record of the block that starts here, or 0. */
block_id tracking_find_start(uintptr_t start, struct block *block);
void tracking_forget(block_id id, const struct block *block);

/* After a failed realloc: these take back tracking_forget_quickly and tracking_forget. */
void tracking_restore_head(uintptr_t start, uint8_t head);
void tracking_restore(const struct block *block);

/* The heap block or mapping that holds an address. An unsampled small block has no serial. */
bool tracking_find_holder(uintptr_t address, struct block *block);

#endif
