#include "measure/inventory.h"

#include "measure/copies.h"
#include "measure/order.h"
#include "measure/spots.h"

enum {
    MOST_SAMPLES = 384,
    FEWEST_SCALED_SAMPLES = 256,
    RECORDS_AT_ONCE = 256,
    RESERVED_SEGMENTS = 256, /* for the records of so many, room is made at once */
    EXTENTS_AT_ONCE = 64,
    MOST_EXTENTS = 1 << 20
};

/*
 * Where the kernel's list cannot be had, asking about every page of a reservation takes too long.
 */
#define BLIND_ALLOWANCE_BYTES ((uint64_t)64 << 30)

/* ---- Listing */

void inventory_list_blocks(struct source *source, uint64_t least_bytes, target_list *targets)
{
    block_id limit = 0;
    source->read_table(source, &limit, source->tables.block_limit, sizeof limit);
    if (!targets->items && least_bytes < BLOCK_LARGE_BYTES &&
        limit / BLOCK_SEGMENT_RECORDS < RESERVED_SEGMENTS &&
        (targets->items = source->resize(NULL, (limit + RECORDS_AT_ONCE) * sizeof *targets->items)))
        targets->capacity = limit + RECORDS_AT_ONCE;
    for (block_id first = 0; first < limit && first / BLOCK_SEGMENT_RECORDS < BLOCK_MAX_SEGMENTS;
         first += RECORDS_AT_ONCE) {
        struct block blocks[RECORDS_AT_ONCE];
        block_id count = limit - first < RECORDS_AT_ONCE ? limit - first : RECORDS_AT_ONCE;
        uintptr_t segment = 0;
        source->read_table(source, &segment,
                           source->tables.block_segments +
                               first / BLOCK_SEGMENT_RECORDS * sizeof segment,
                           sizeof segment);
        if (!segment ||
            !source->read_table(source, blocks,
                                segment + first % BLOCK_SEGMENT_RECORDS * sizeof *blocks,
                                count * sizeof *blocks))
            continue;
        /* A record that changes meanwhile may be torn. It is found out once it has been read. */
        for (block_id i = 0; i < count; i++)
            if (blocks[i].bytes >= least_bytes && blocks[i].serial &&
                blocks[i].kind <= BLOCK_MAPPING &&
                !((blocks[i].start | blocks[i].bytes | blocks[i].weight) >> ADDRESS_BITS))
                LIST_PUSH(source, *targets, (struct target){.block = blocks[i], .id = first + i});
    }
}

void inventory_list_extents(struct source *source, extent_list *extents)
{
    uint64_t limit = source->tables.extent_count;
    for (uint64_t first = 0; first < limit && first < MOST_EXTENTS; first += EXTENTS_AT_ONCE) {
        struct extent some[EXTENTS_AT_ONCE];
        uint64_t count = limit - first < EXTENTS_AT_ONCE ? limit - first : EXTENTS_AT_ONCE;
        if (!source->read_table(source, some, source->tables.extents + first * sizeof *some,
                                count * sizeof *some))
            continue;
        for (uint64_t i = 0; i < count; i++)
            if (!((some[i].start | some[i].bytes) >> ADDRESS_BITS))
                LIST_PUSH(source, *extents, some[i]);
    }
}

static void list_statics(struct inventory *inventory, uint64_t least_bytes)
{
    struct pages *pages = &inventory->measure.pages;
    struct source *source = pages->source;
    inventory_list_extents(source, &inventory->extents);
    for (size_t i = 0; i < inventory->extents.count; i++) {
        const struct extent *variable = &inventory->extents.items[i];
        if (variable->is_segment || variable->bytes < least_bytes)
            continue;
        bool is_partial = variable->initialized &&
                          pages_count(pages, variable->start, variable->bytes).bytes[PAGE_ABSENT];
        LIST_PUSH(
            source, inventory->targets,
            (struct target){.block = {.kind = BLOCK_STATIC,
                                      .origin = is_partial ? BLOCK_PARTLY_LOADED : BLOCK_ZEROED,
                                      .start = variable->start,
                                      .bytes = variable->bytes},
                            .extent = variable});
    }
}

static uint64_t resident_bytes_of(struct pages *pages, const struct block *block)
{
    if (block_is_small(block) && block->kind == BLOCK_HEAP)
        return block->bytes;
    struct page_counts counts = pages_count(pages, block->start, block->bytes);
    bool shared_is_real =
        pages->source->shares_pages || block->shared || block->kind == BLOCK_STATIC;
    return counts.bytes[PAGE_OWN] + (shared_is_real ? counts.bytes[PAGE_SHARED] : 0);
}

/* A file that is only read is the kernel's to keep or drop, and a device is not to be touched. */
static bool is_of_file_or_device(const region_list *regions, const struct block *block)
{
    const struct region *region = regions_from(regions, block->start);
    return block->kind == BLOCK_MAPPING && block->shared &&
           (!regions->count || region == regions->items + regions->count ||
            region->kind == REGION_FILE || region->kind == REGION_DEVICE);
}

static void weigh_targets(struct inventory *inventory)
{
    struct pages *pages = &inventory->measure.pages;
    target_list *targets = &inventory->targets;
    uint64_t allowance_bytes = pages->regions.count ? UINT64_MAX : BLIND_ALLOWANCE_BYTES;
    size_t kept = 0;
    for (size_t i = 0; i < targets->count; i++) {
        struct target target = targets->items[i];
        inventory->live_bytes += target.id ? block_weight(&target.block) : 0;
        if (is_of_file_or_device(&pages->regions, &target.block) ||
            target.block.bytes > allowance_bytes / 2)
            continue;
        allowance_bytes -= target.block.bytes;
        target.resident_bytes = resident_bytes_of(pages, &target.block);
        targets->items[kept++] = target;
    }
    targets->count = kept;
}

/* What a forked child has mostly left as it inherited it is its parent's to report. */
static bool is_inherited(struct pages *pages, const struct block *block)
{
    if (!pages->source->forked || block->shared)
        return false;
    if (!pages->source->has_pagemap) /* as in any child that is forked after a change of user */
        return block->serial <= pages->source->last_inherited;
    struct page_counts counts = pages_count(pages, block->start, block->bytes);
    return counts.bytes[PAGE_OWN] <= counts.bytes[PAGE_SHARED];
}

/* The samples are made to add up to the small blocks that were counted. */
static void scale_samples(struct inventory *inventory)
{
    target_list *targets = &inventory->targets;
    uint64_t sampled_bytes = 0, samples = 0;
    for (size_t i = 0; i < targets->count; i++)
        if (targets->items[i].block.weight > targets->items[i].block.bytes) {
            sampled_bytes += targets->items[i].block.weight;
            samples++;
        }
    double scale = (double)inventory->accounting.small_bytes / (double)(sampled_bytes + 1);
    for (size_t i = 0;
         i < targets->count && samples >= FEWEST_SCALED_SAMPLES && scale > 0.75 && scale < 1.25;
         i++) {
        struct block *block = &targets->items[i].block;
        if (block->weight > block->bytes)
            block->weight = (uint64_t)(scale * (double)block->weight);
    }
}

static void drop_what_is_not_read(struct inventory *inventory)
{
    target_list *targets = &inventory->targets;
    size_t kept = 0;
    for (size_t i = 0; i < targets->count; i++) {
        const struct target *target = &targets->items[i];
        if (is_inherited(&inventory->measure.pages, &target->block))
            inventory->inherited_bytes += target_blocks(target) * target->resident_bytes;
        else if (!target->block.stack)
            targets->items[kept++] = *target;
    }
    targets->count = kept;
}

static uint64_t key_of_address(const void *target)
{
    _Static_assert(sizeof(struct target) <= ORDER_MOST_ITEM_BYTES, "it can be sorted");
    return ((const struct target *)target)->block.start;
}

static void begin(struct inventory *inventory, struct source *source, const struct plan *plan)
{
    measure_begin(&inventory->measure, source, plan);
    inventory->accounting = (struct accounting){0};
    inventory->live_bytes = inventory->inherited_bytes = inventory->group_count = 0;
}

void inventory_take(struct inventory *inventory, struct source *source, const struct plan *plan)
{
    struct pages *pages = &inventory->measure.pages;
    begin(inventory, source, plan);
    uint64_t rss_bytes = pages_read_regions(pages);
    inventory_list_blocks(source, 1, &inventory->targets);
    order_by_key(source, inventory->targets.items, inventory->targets.count, sizeof(struct target),
                 key_of_address);
    list_statics(inventory, sites_least_bytes(rss_bytes));
    weigh_targets(inventory);
    inventory->accounting =
        accounting_take(pages, &inventory->targets, &inventory->extents, plan->exact);
    if (!source->heap) /* whose samples are weighed by a count */
        scale_samples(inventory);
    drop_what_is_not_read(inventory);

    rss_bytes = inventory->accounting.rss_bytes;
    for (size_t i = 0; i < inventory->targets.count && !pages->regions.count; i++)
        rss_bytes += target_blocks(&inventory->targets.items[i]) *
                     inventory->targets.items[i].resident_bytes;
    sites_form(source, &inventory->targets, rss_bytes, plan->exact, &inventory->sites);
}

void inventory_take_block(struct inventory *inventory, struct source *source,
                          const struct plan *plan, block_id id, const struct block *block)
{
    begin(inventory, source, plan);
    /* Only the kernel's list could tell a device. */
    if (block->shared)
        pages_read_regions(&inventory->measure.pages);
    LIST_PUSH(source, inventory->targets, (struct target){.block = *block, .id = id});
    weigh_targets(inventory);
    drop_what_is_not_read(inventory);
    struct target *target = inventory->targets.items;
    if (inventory->targets.count)
        LIST_PUSH(
            source, inventory->sites,
            (struct site){target, 1, *target, .frames.context = block->context, .wanted = true});
}

/* ---- Reading */

/* Moves every nth sample to the front, to stand for its neighbours too. Returns how many. */
static size_t thin_out(struct target *targets, size_t count)
{
    size_t step = count > MOST_SAMPLES ? 1 + (count - 1) / MOST_SAMPLES : 1;
    for (size_t first = 0; first < count && step > 1; first += step) {
        struct target chosen = targets[first];
        for (size_t i = first + 1; i < first + step && i < count; i++)
            chosen.block.weight += block_weight(&targets[i].block);
        targets[first] = targets[first / step];
        targets[first / step] = chosen;
    }
    return (count + step - 1) / step;
}

static uint64_t key_of_likeness(const void *item)
{
    const struct target *target = item;
    return (uint64_t)target->likeness << ADDRESS_BITS | target->block.start;
}

/*
 * An interpreter's or a library's site holds arrays of many sorts, which must not be mixed. Nor
 * must those of merged call paths, each of which goes by its first block.
 */
static void sort_by_likeness(struct measure *measure, const struct site *site, size_t count)
{
    struct target *targets = site->targets;
    bool alike = true;
    for (size_t i = 0; i < count && count > 1 && !block_is_small(&targets[i].block); i++) {
        if (site->merged && i && targets[i].block.context == targets[i - 1].block.context)
            targets[i].likeness = targets[i - 1].likeness;
        else if (site->merged || targets[i].block.bytes >= MEASURE_OWN_GUESS_BYTES)
            targets[i].likeness = measure_likeness(measure, &targets[i]);
        alike &= targets[i].likeness == targets[0].likeness;
    }
    if (!alike || site->merged)
        order_by_key(measure->pages.source, targets, count, sizeof *targets, key_of_likeness);
}

static void note_look(struct pages *pages, struct target *target, uint8_t number)
{
    union last_look look = {.watched = block_last_look(&target->block).watched, .snapshot = number};
    look.resident_words = (target->resident_bytes + 7) / 8 & (((uint64_t)1 << 38) - 1);
    look.spots = spots_fingerprint(pages, &target->block);
    target->block.notes[BLOCK_LOOK_NOTE] = look.note;
}

static void note_promise(struct target *targets, size_t count)
{
    for (size_t i = 0; i < count; i++)
        targets[i].block.notes[BLOCK_LOOK_NOTE] |= (union last_look){.promising = true}.note;
}

static void read_site(struct inventory *inventory, struct site *site)
{
    struct measure *measure = &inventory->measure;
    struct target *targets = site->targets;
    for (size_t i = 0; i < site->count; i++)
        note_look(&measure->pages, &targets[i], measure->plan.number);
    size_t count = block_is_small(&targets->block) && !measure->plan.exact
                       ? thin_out(targets, site->count)
                       : site->count;
    sort_by_likeness(measure, site, count);

    for (size_t first = 0, end = 1; first < count && inventory->group_count < INVENTORY_MAX_GROUPS;
         first = end++) {
        while (end < count && targets[end].likeness == targets[first].likeness)
            end++;
        for (size_t i = first; i < end; i++)
            targets[i].group = (uint16_t)inventory->group_count;
        inventory->group_sites[inventory->group_count] = site;
        struct group *group = &inventory->groups[inventory->group_count++];
        measure_group(measure, group, targets + first, end - first);
        site->read_bytes += group->read_bytes;
    }
}

void inventory_read(struct inventory *inventory)
{
    struct source *source = inventory->measure.pages.source;
    /* To load the rest of a variable would raise the RSS, and a part says nothing of the rest. */
    for (size_t i = 0; i < inventory->sites.count; i++)
        if (inventory->sites.items[i].wanted &&
            inventory->sites.items[i].largest.block.origin != BLOCK_PARTLY_LOADED)
            read_site(inventory, &inventory->sites.items[i]);
    source->out_of_memory |= !copies_find(source, inventory->groups, inventory->group_count);

    for (size_t i = 0; i < inventory->group_count; i++) {
        const struct group *group = &inventory->groups[i];
        const struct site *site = inventory->group_sites[i];
        if (!measure_redundant_bytes(group))
            continue;
        if (block_is_small(&site->largest.block))
            note_promise(site->targets, site->count);
        else
            note_promise(group->targets, group->count);
    }
}

void inventory_release(struct inventory *inventory)
{
    struct source *source = inventory->measure.pages.source;
    LIST_RELEASE(source, inventory->extents);
    LIST_RELEASE(source, inventory->targets);
    LIST_RELEASE(source, inventory->sites);
    pages_close(&inventory->measure.pages);
}
