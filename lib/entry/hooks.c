/* The slow halves of the allocator hooks: for blocks that have a record, or need new shadow. */
#include "entry/hooks.h"

#include "scan/scan.h"
#include "state/session.h"
#include "state/settings.h"

void *hook_note_first_in_line(void *block, size_t bytes)
{
    if (block && !session_is_stopped()) {
        tracking_mark((uintptr_t)block, bytes);
        this_thread.untimed_hooks++;
    }
    return block;
}

void hook_note_block(void *block, size_t bytes, enum block_origin origin, uintptr_t return_address,
                     const uintptr_t *frame)
{
    if (session_is_stopped())
        return;
    if (bytes < BLOCK_LARGE_BYTES && this_thread.until_sample >= 0) {
        hook_note_first_in_line(block, bytes);
        return;
    }
    enum ledger_account previous = ledger_begin_hook();
    struct machine_frame caller = {return_address - 1, (uintptr_t)(frame + 2), *frame};
    struct block record = {.start = (uintptr_t)block, .bytes = bytes, .origin = (uint8_t)origin};
    block_id id = tracking_note(&record, &caller);
    if (id && settings.scan)
        scan_after_allocation(id, &record);
    ledger_end_hook(previous);
}

bool hook_forget_block(void *block, bool resizing, struct block *record)
{
    this_thread.untimed_hooks++;
    block_id id = tracking_find_start((uintptr_t)block, record);
    if (!id)
        return false;
    if (settings.scan && !session_is_stopped())
        scan_before_release(id, record, resizing);
    tracking_forget(id, record);
    return true;
}

void hook_forget_freed_block(void *block)
{
    struct block record;
    hook_forget_block(block, false, &record);
}
