/*
 * smaps counts accessed pages by mapping, and neighbours merge. So each block is given other advice
 * than its neighbours while the list is read, which sets it apart. The bits outlast that.
 *
 * After the bits are cleared, each block's spots are touched. The command may then glimpse those,
 * and a count that is lower than theirs shows that someone else has cleared bits too.
 */
#include "scan/idle.h"

#include <sys/mman.h>

#include "base/proc.h"
#include "base/system.h"
#include "measure/spots.h"
#include "objects/object.h"
#include "profile/profile.h"
#include "state/ledger.h"

enum {
    MOST_WATCHED = 32,
    SHARES_OF_RSS = 32,
    HUGE_PAGE_BYTES = 2 << 20,
    FLUSHED_PAGES = 128, /* the kernel flushes the whole TLB for more than 33 */
};

/* By address. */
static struct watch {
    block_id id;
    struct block block;
    uint64_t since_ns, resident_bytes;
    uint64_t worked_ns; /* the program's own time until then */
    size_t spots;
} watches[MOST_WATCHED];
static size_t count;
static _Atomic bool forked;

bool idle_is_watching(void)
{
    return count;
}

void idle_note_fork(void)
{
    forked = true;
}

static void set_watched(block_id id, uint64_t serial, bool watched)
{
    struct block block;
    if (!blocks_read(id, &block))
        return;
    union last_look look = block_last_look(&block);
    look.watched = watched;
    blocks_set_note(id, serial, BLOCK_LOOK_NOTE, look.note);
}

static void drop(size_t index)
{
    set_watched(watches[index].id, watches[index].block.serial, false);
    for (count--; index < count; index++)
        watches[index] = watches[index + 1];
}

static void drop_all(void)
{
    while (count)
        drop(count - 1);
}

static void drop_gone(void)
{
    if (atomic_exchange(&forked, false))
        drop_all();
    struct block block;
    for (size_t i = count; i--;)
        if (!blocks_read(watches[i].id, &block) || block.serial != watches[i].block.serial)
            drop(i);
}

static bool advise(const struct block *block, int advice)
{
    uintptr_t start = page_floor(block->start);
    return !system_call(SYS_madvise, start, page_ceiling(block->start + block->bytes) - start,
                        advice);
}

/* Plain private memory, on which the host has no advice of its own for ours to replace. */
static bool may_be_set_apart(const region_list *regions, const struct block *block)
{
    uintptr_t covered = block->start;
    for (const struct region *region = regions_from(regions, covered);
         region < regions->items + regions->count && region->start <= covered &&
         covered < block->start + block->bytes;
         region++)
        covered = region->kind == REGION_ANONYMOUS && !region->advised ? region->end : 0;
    return covered >= block->start + block->bytes;
}

/* Whether only its spots have been touched, each of which lies in a small page or a huge one. */
static bool is_untouched(const region_list *regions, const struct watch *watch)
{
    uintptr_t start = page_floor(watch->block.start),
              end = page_ceiling(watch->block.start + watch->block.bytes);
    uint64_t referenced = 0, huge = 0, covered = 0;
    for (const struct region *region = regions_from(regions, start);
         region < regions->items + regions->count && region->end <= end; region++)
        if (region->start >= start && !region->uncounted_bytes) {
            referenced += region->referenced_bytes;
            huge += region->huge_bytes;
            covered += region->end - region->start;
        }
    uint64_t in_huge = referenced - referenced % HUGE_PAGE_BYTES;
    /* The next block's advice may have taken a page that the two share. */
    return covered + PAGE_BYTES >= end - start && in_huge <= huge &&
           in_huge <= watch->resident_bytes / 4 &&
           in_huge / HUGE_PAGE_BYTES + referenced % HUGE_PAGE_BYTES / PAGE_BYTES == watch->spots;
}

/* Drops those of the watches from `first` up to `end` whose blocks have been used. */
static void drop_used(struct source *source, size_t first, size_t end)
{
    region_list regions = {0};
    for (size_t i = first; i < end; i++)
        advise(&watches[i].block, i % 2 ? MADV_SEQUENTIAL : MADV_RANDOM);
    regions_read(source, &regions, watches[end - 1].block.start + watches[end - 1].block.bytes);
    for (size_t i = end; i-- > first;) {
        advise(&watches[i].block, MADV_NORMAL);
        if (!regions.count || !is_untouched(&regions, &watches[i]))
            drop(i);
    }
    LIST_RELEASE(source, regions);
}

static void drop_advised(const region_list *regions)
{
    for (size_t i = count; i--;)
        if (!may_be_set_apart(regions, &watches[i].block))
            drop(i);
}

static struct watch *watch_of(uint64_t serial)
{
    for (size_t i = 0; i < count; i++)
        if (watches[i].block.serial == serial)
            return &watches[i];
    return NULL;
}

bool idle_check(struct inventory *inventory, bool renew)
{
    drop_gone();
    bool spoils = renew;
    for (size_t i = 0; i < inventory->sites.count && count; i++) {
        const struct site *site = &inventory->sites.items[i];
        for (size_t j = 0;
             site->wanted && site->largest.block.bytes >= IDLE_LEAST_BYTES && j < site->count; j++)
            spoils |= watch_of(site->targets[j].block.serial) != NULL;
    }
    if (spoils)
        drop_advised(&inventory->measure.pages.regions);
    if (spoils && count)
        drop_used(inventory->measure.pages.source, 0, count);
    return spoils;
}

static bool is_watchable(const struct inventory *inventory, const struct target *target)
{
    return target->id && target->resident_bytes >= IDLE_LEAST_BYTES &&
           target->resident_bytes >= inventory->accounting.rss_bytes / SHARES_OF_RSS &&
           may_be_set_apart(&inventory->measure.pages.regions, &target->block);
}

uint64_t idle_watchable_bytes(const struct inventory *inventory)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < inventory->targets.count; i++)
        if (is_watchable(inventory, &inventory->targets.items[i]))
            bytes += inventory->targets.items[i].resident_bytes;
    return bytes;
}

static void add_large_blocks(struct inventory *inventory, uint64_t time_ns)
{
    for (size_t i = 0; i < inventory->targets.count && count < MOST_WATCHED; i++) {
        const struct target *target = &inventory->targets.items[i];
        if (!is_watchable(inventory, target) || watch_of(target->block.serial))
            continue;
        size_t place = count++;
        for (; place && watches[place - 1].block.start > target->block.start; place--)
            watches[place] = watches[place - 1];
        watches[place] = (struct watch){target->id,
                                        target->block,
                                        time_ns,
                                        target->resident_bytes,
                                        ledger_spent_ns(LEDGER_APPLICATION),
                                        0};
    }
}

/* A page whose translation is still cached would be used without its bit being set again. */
static bool flush_translations(void)
{
    volatile char *pages = system_map(FLUSHED_PAGES * PAGE_BYTES);
    if (pages) {
        pages[0] = pages[(FLUSHED_PAGES - 1) * PAGE_BYTES] = 1;
        system_unmap((void *)pages, FLUSHED_PAGES * PAGE_BYTES);
    }
    return pages;
}

void idle_watch(struct inventory *inventory, bool renew, uint64_t time_ns)
{
    struct pages *pages = &inventory->measure.pages;
    if (renew && pages->source->has_pagemap)
        add_large_blocks(inventory, time_ns);
    /* Told first, so that the command keeps off them from now on. */
    for (size_t i = 0; i < count; i++)
        set_watched(watches[i].id, watches[i].block.serial, true);
    if (count && (proc_write(PROC_CLEAR_REFS, "2") < 0 || !flush_translations()))
        drop_all();
    char copies[SPOTS][SPOT_BYTES];
    for (size_t i = count; i--;)
        if (!(watches[i].spots = spots_read(pages, &watches[i].block, copies)))
            drop(i);
}

static void record_idle(const struct watch *watch, uint64_t now_ns)
{
    struct object object = object_of_block(&watch->block);
    struct record record;
    record_begin(&record, "idle");
    object_describe(&record, &object);
    record_count(&record, "block", watch->block.serial);
    record_count(&record, "resident_bytes", watch->resident_bytes);
    record_milliseconds(&record, "since_ms", watch->since_ns);
    record_milliseconds(&record, "until_ms", now_ns);
    record_commit(&record);
}

void idle_conclude(struct source *source, const struct block *block, bool resizing)
{
    uint64_t now_ns = ledger_elapsed_ns(), worked_ns = ledger_spent_ns(LEDGER_APPLICATION);
    drop_gone();
    for (size_t i = count; i--;) {
        bool ends = !block || watches[i].block.serial == block->serial;
        if (ends &&
            (resizing || worked_ns < watches[i].worked_ns + IDLE_LEAST_NS || !profile_exists()))
            drop(i);
    }
    const struct watch *only = block ? watch_of(block->serial) : NULL;
    if (block ? !only : !count)
        return;
    size_t first = only ? (size_t)(only - watches) : 0, end = only ? first + 1 : count,
           before = count;
    drop_used(source, first, end);
    for (end -= before - count; end-- > first;) {
        record_idle(&watches[end], now_ns);
        drop(end);
    }
}
