#include "objects/mappings.h"

#include "base/lock.h"
#include "objects/cells.h"
#include "state/health.h"
#include "state/session.h"

/* Two threads may unmap different parts of one mapping. */
static struct lock lock;
static _Atomic bool any_noted;

bool mappings_were_noted(void)
{
    return any_noted;
}

block_id mappings_note(struct block *mapping)
{
    any_noted = true;
    mapping->kind = BLOCK_MAPPING;
    mapping->weight = mapping->bytes;
    block_id id = cells_add(mapping);
    if (!id)
        health_report_loss("out of memory for tracking mappings");
    return blocks_read(id, mapping) ? id : 0;
}

static void keep_part(const struct block *whole, uintptr_t start, uintptr_t end)
{
    if (start < end)
        mappings_note(&(struct block){.start = start,
                                      .bytes = end - start,
                                      .context = whole->context,
                                      .origin = BLOCK_RESIZED,
                                      .shared = whole->shared,
                                      .stack = whole->stack});
}

struct hole {
    uintptr_t start, end;
};

static void cut_mapping(block_id id, const struct block *mapping, void *argument)
{
    const struct hole *hole = argument;
    /* What is left is noted first, so that a search meanwhile finds the one or the other. */
    keep_part(mapping, hole->end, mapping->start + mapping->bytes);
    struct block still;
    keep_part(mapping, mapping->start, hole->start);
    if (blocks_read(id, &still) && still.serial == mapping->serial)
        cells_remove(id, mapping);
}

static void cut_all(void *argument)
{
    const struct hole *hole = argument;
    lock_acquire(&lock);
    cells_each_mapping(hole->start, hole->end, cut_mapping, argument);
    lock_release(&lock);
}

void mappings_forget(uintptr_t start, uintptr_t end)
{
    struct hole hole = {start, page_ceiling(end)};
    if (!session_try(LEDGER_INSTRUMENTATION, cut_all, &hole) && session_is_possible())
        health_report_loss("the end of a mapping could not be recorded");
}

static void note_overlap(block_id id, const struct block *mapping, void *overlaps)
{
    (void)id, (void)mapping;
    *(bool *)overlaps = true;
}

void mappings_forget_if_any(uintptr_t start, uintptr_t end)
{
    bool overlaps = false;
    if (any_noted)
        cells_each_mapping(start, page_ceiling(end), note_overlap, &overlaps);
    if (overlaps)
        mappings_forget(start, end);
}
