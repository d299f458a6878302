#include "scan/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "base/heap.h"

enum { FEWEST_SAMPLES = 8, MOST_SAMPLES = 384, SHARES_OF_RSS = 1024 };

struct collection {
    struct inventory *inventory;
    struct pages *pages;
    uint64_t least_bytes;
    bool failed;
};

bool inventory_is_inherited(struct pages *pages, const struct target *target)
{
    if (!pages->source->has_pagemap) /* as in any child that is forked after a change of user */
        return blocks_predates_fork(target->block.serial);
    struct page_counts counts = pages_count(pages, target->block.start, target->block.bytes);
    return counts.bytes[PAGE_OWN] <= counts.bytes[PAGE_SHARED];
}

struct object inventory_object_of(const struct target *target)
{
    return target->block.kind == BLOCK_STATIC ? object_at(target->block.start)
                                              : object_of_block(&target->block);
}

static void add(struct collection *collection, struct target target)
{
    struct inventory *inventory = collection->inventory;
    if (target.block.bytes < sizeof(uint64_t))
        return;
    struct target *targets = heap_reserve(HEAP_SAMPLING, inventory->targets, inventory->count,
                                          &inventory->capacity, sizeof target);
    collection->failed |= !targets;
    if (!targets)
        return;
    inventory->targets = targets;
    targets[inventory->count++] = target;
}

/* An untouched page of initialised data is not zero, and cannot be read without loading it. */
static bool has_unloaded_data(struct pages *pages, const struct module *module,
                              const struct static_variable *variable)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        uintptr_t start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && variable->start - start < segment->p_filesz)
            return pages_count(pages, variable->start, variable->bytes).bytes[PAGE_ABSENT] != 0;
    }
    return false;
}

/* Spares reading the symbols of most libraries. */
static uint64_t writable_bytes(const struct module *module)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < module->segment_count; i++)
        if (module->segments[i].p_type == PT_LOAD && module->segments[i].p_flags & PF_W)
            bytes += module->segments[i].p_memsz;
    return bytes;
}

static void read_statics(const struct module *module, void *unused)
{
    (void)unused;
    if (writable_bytes(module) >= BLOCK_LARGE_BYTES)
        statics_of(module);
}

void inventory_prepare(void)
{
    modules_each(read_statics, NULL);
}

static void add_statics(const struct module *module, void *argument)
{
    struct collection *collection = argument;
    if (module->ours || writable_bytes(module) < collection->least_bytes)
        return;
    struct static_table table = statics_of(module);
    for (size_t i = 0; i < table.count; i++) {
        const struct static_variable *variable = &table.variables[i];
        if (variable->writable && variable->bytes >= collection->least_bytes &&
            !has_unloaded_data(collection->pages, module, variable))
            add(collection, (struct target){.block = {.kind = BLOCK_STATIC,
                                                      .start = variable->start,
                                                      .bytes = variable->bytes}});
    }
}

static int compare_sizes(const void *left, const void *right)
{
    const struct block *a = left, *b = right;
    if (a->bytes != b->bytes)
        return a->bytes < b->bytes ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

static size_t count_within(const struct inventory *inventory, uint64_t allowance_bytes)
{
    size_t count = 0;
    while (count < inventory->count && inventory->targets[count].block.bytes <= allowance_bytes)
        allowance_bytes -= inventory->targets[count++].block.bytes;
    return count;
}

/* Asking about every page of a runtime's address-space reservations would take minutes. */
static void drop_reservations(struct inventory *inventory, struct usage usage)
{
    uint64_t rss_bytes = usage.rss_bytes ? usage.rss_bytes : usage.peak_rss_bytes;
    uint64_t allowance_bytes = ((uint64_t)4 << 30) + 16 * rss_bytes;
    if (count_within(inventory, allowance_bytes) == inventory->count)
        return;
    qsort(inventory->targets, inventory->count, sizeof *inventory->targets, compare_sizes);
    inventory->count = count_within(inventory, allowance_bytes);
}

static void drop_inherited(struct inventory *inventory, struct pages *pages)
{
    size_t kept = 0;
    for (size_t i = 0; i < inventory->count; i++)
        if (!inventory_is_inherited(pages, &inventory->targets[i]))
            inventory->targets[kept++] = inventory->targets[i];
    inventory->count = kept;
}

/* A site's sampled blocks are judged apart from its large ones. */
static uint64_t site_key(const struct target *target)
{
    if (target->block.kind == BLOCK_STATIC)
        return target->block.start | (uint64_t)1 << 63;
    return (uint64_t)target->block.context << 1 | block_is_small(&target->block);
}

static int compare_targets(const void *left, const void *right)
{
    const struct target *a = *(struct target *const *)left, *b = *(struct target *const *)right;
    if (site_key(a) != site_key(b))
        return site_key(a) < site_key(b) ? -1 : 1;
    return (a->block.start > b->block.start) - (a->block.start < b->block.start);
}

/* By way of pointers, since qsort moves large elements a byte at a time. */
static bool sort_by_site(struct target *targets, size_t count)
{
    struct target **order = heap_allocate(HEAP_SAMPLING, count * sizeof(void *));
    if (!order)
        return false;
    for (size_t i = 0; i < count; i++)
        order[i] = &targets[i];
    qsort(order, count, sizeof(void *), compare_targets);
    for (size_t first = 0; first < count; first++) {
        struct target displaced = targets[first];
        for (size_t at = first, from; order[at]; at = from) {
            from = (size_t)(order[at] - targets);
            targets[at] = from == first ? displaced : targets[from];
            order[at] = NULL;
        }
    }
    heap_free(HEAP_SAMPLING, order);
    return true;
}

/* Lets every nth sample stand for its neighbours too. */
static void thin_out(struct inventory_site *site)
{
    size_t step = (site->count + MOST_SAMPLES - 1) / MOST_SAMPLES;
    if (step <= 1)
        return;
    for (size_t i = 0; i < site->count; i++)
        if (i % step)
            site->targets[i / step].block.weight += site->targets[i].block.weight;
        else
            site->targets[i / step] = site->targets[i];
    site->count = (site->count + step - 1) / step;
}

static uint64_t importance_of(const struct inventory_site *site)
{
    return site->resident_bytes + site->absent_bytes / 16;
}

static void keep_if_heavy(struct inventory *inventory, const struct inventory_site *site)
{
    size_t place = inventory->site_count;
    inventory->site_count += place < INVENTORY_MAX_SITES;
    for (; place > 0 && importance_of(site) > importance_of(&inventory->sites[place - 1]); place--)
        if (place < INVENTORY_MAX_SITES)
            inventory->sites[place] = inventory->sites[place - 1];
    if (place < INVENTORY_MAX_SITES)
        inventory->sites[place] = *site;
}

static void weigh_site(struct collection *collection, struct inventory_site site)
{
    bool sampled = block_is_small(&site.targets->block);
    uint64_t bytes = 0;
    for (size_t i = 0; i < site.count; i++)
        bytes += block_weight(&site.targets[i].block);
    if (bytes < collection->least_bytes || (sampled && site.count < FEWEST_SAMPLES))
        return;
    if (sampled) {
        thin_out(&site);
        site.resident_bytes = bytes;
    }
    for (size_t i = 0; i < site.count && !sampled; i++) {
        const struct block *object = &site.targets[i].block;
        struct page_counts counts = pages_count(collection->pages, object->start, object->bytes);
        site.resident_bytes += counts.bytes[PAGE_OWN] + counts.bytes[PAGE_SHARED];
        site.absent_bytes += counts.bytes[PAGE_ABSENT];
    }
    keep_if_heavy(collection->inventory, &site);
}

bool inventory_take(struct inventory *inventory, struct pages *pages, struct usage usage,
                    bool forked)
{
    uint64_t share = usage.rss_bytes / SHARES_OF_RSS;
    struct collection collection = {.inventory = inventory,
                                    .pages = pages,
                                    .least_bytes =
                                        share > BLOCK_LARGE_BYTES ? share : BLOCK_LARGE_BYTES};
    *inventory = (struct inventory){0};
    struct block block;
    for (block_id id = 1, limit = blocks_limit(); id < limit && !collection.failed; id++)
        if (blocks_read(id, &block)) {
            struct target target = {.block = block, .id = id};
            inventory->live_bytes += block_weight(&block);
            add(&collection, target);
        }
    modules_each(add_statics, &collection);
    drop_reservations(inventory, usage);
    if (forked)
        drop_inherited(inventory, pages);
    if (collection.failed || !inventory->count)
        return !collection.failed;

    struct target *targets = inventory->targets;
    if (!sort_by_site(targets, inventory->count))
        return false;
    for (size_t first = 0, end = 1; first < inventory->count; first = end++) {
        while (end < inventory->count && site_key(&targets[end]) == site_key(&targets[first]))
            end++;
        weigh_site(&collection,
                   (struct inventory_site){.targets = targets + first, .count = end - first});
    }
    return true;
}

void inventory_release(struct inventory *inventory)
{
    heap_free(HEAP_SAMPLING, inventory->targets);
}
