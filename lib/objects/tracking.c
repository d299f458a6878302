#include "objects/tracking.h"

#include "base/host.h"
#include "objects/cells.h"
#include "objects/samples.h"
#include "state/health.h"

static const char out_of_memory[] = "out of memory for tracking heap blocks";

/* glibc says so in the word before the block. */
bool tracking_has_own_mapping(const struct block *block)
{
    enum { IS_MMAPPED = 2 };
    return !host_is_allocator_code((uintptr_t)host.malloc) &&
           ((const size_t *)block->start)[-1] & IS_MMAPPED;
}

static block_id file_block(const struct block *block)
{
    if (block->bytes >= BLOCK_LARGE_BYTES) {
        block_id id = cells_add(block);
        if (!id)
            health_report_loss(out_of_memory);
        return id;
    }
    _Atomic uint8_t *head = shadow_make_granule(block->start);
    if (!head) {
        health_report_loss(out_of_memory);
        return 0;
    }
    block_id id = block->weight ? samples_add(block) : 0;
    shadow_mark_small(head, block->start, block->bytes, id ? HEAD_SAMPLED : 0);
    return id;
}

void tracking_mark(uintptr_t start, size_t bytes)
{
    file_block(&(struct block){.start = start, .bytes = bytes});
}

block_id tracking_note(struct block *block, const struct machine_frame *caller)
{
    block->kind = BLOCK_HEAP;
    if (block->bytes >= BLOCK_LARGE_BYTES)
        block->weight = block->bytes;
    else if (this_thread.until_sample < 0)
        block->weight = samples_draw(block->bytes);
    if (block->weight)
        block->context = context_capture_folded(caller, block->bytes);
    if (!block_is_small(block) && !tracking_has_own_mapping(block))
        shadow_mark_pools(block->start, block->bytes, POOL_HANDED_OUT);
    block_id id = file_block(block);
    return blocks_read(id, block) ? id : 0;
}

block_id tracking_find_start(uintptr_t start, struct block *block)
{
    const _Atomic uint8_t *head = shadow_granule_at(start);
    return head && granule_get(head) >= LEAST_HEAD ? samples_find(start, block)
                                                   : cells_find_start(start, BLOCK_HEAP, block);
}

void tracking_forget(block_id id, const struct block *block)
{
    if (block->bytes >= BLOCK_LARGE_BYTES) {
        cells_remove(id, block);
        return;
    }
    granule_set(shadow_granule_at(block->start), 0);
    samples_remove(id, block->start);
}

void tracking_restore_head(uintptr_t start, uint8_t head)
{
    granule_set(shadow_granule_at(start), head);
}

void tracking_restore(const struct block *block)
{
    file_block(block);
}

bool tracking_find_holder(uintptr_t address, struct block *block)
{
    if (address >> ADDRESS_BITS)
        return false;
    uint8_t head = shadow_find_small(address, block);
    struct block sampled;
    if (head & HEAD_SAMPLED && samples_find(block->start, &sampled))
        *block = sampled;
    return head || cells_find_holder(address, block);
}
