#include "measure/sites.h"

#include <stdlib.h>

#include "measure/heap_pages.h"
#include "measure/order.h"

enum {
    FEWEST_SAMPLES = 8,
    LISTED_SHARES = 1024,
    HEAVY_SHARES = 100,  /* of RSS: a lighter site can have no finding that is shown */
    WEIGHTY_SHARES = 25, /* from here on, saving a quarter is enough to be shown */
    MOST_SITES = 384,
};

/* The top bits of a target's site; a calling context has neither. */
#define MERGED_SITE ((uint64_t)1 << 62)
#define NAMED_SITE ((uint64_t)1 << 63)

uint64_t sites_least_bytes(uint64_t rss_bytes)
{
    return rss_bytes / LISTED_SHARES > BLOCK_LARGE_BYTES ? rss_bytes / LISTED_SHARES
                                                         : BLOCK_LARGE_BYTES;
}

/*
 * A context's small blocks are judged apart from its large ones, and both from its mappings: one
 * line of Python makes all three.
 */
static uint64_t site_of(const struct target *target)
{
    if (target->block.kind == BLOCK_STATIC)
        return NAMED_SITE | target->block.start;
    if (target->block.kind != BLOCK_UNSEEN)
        return (uint64_t)target->block.context << 2 |
               (target->block.kind == BLOCK_MAPPING ? 2 : block_is_small(&target->block));
    uint64_t hash = 0;
    for (const char *letter = target->region->name; *letter; letter++)
        hash = (hash + (unsigned char)*letter) * GOLDEN_FACTOR;
    return NAMED_SITE | MERGED_SITE | hash;
}

static uint64_t key_of_site(const void *target)
{
    return ((const struct target *)target)->site;
}

static uint64_t key_of_context(const void *target)
{
    return ((const struct target *)target)->block.context;
}

/* The site whose targets start at `first`. */
static struct site site_at(const struct source *source, const target_list *targets,
                           struct target *first)
{
    struct site site = {.targets = first};
    const struct target *largest = first;
    for (const struct target *target = first;
         target < targets->items + targets->count && target->site == first->site; target++) {
        site.count++;
        largest = target->block.bytes > largest->block.bytes ? target : largest;
        target_add_to_total(&site.total, target);
        if (target->block.kind == BLOCK_HEAP)
            site.overhead_bytes +=
                target_blocks(target) *
                (source->heap
                     ? sizeof(size_t) /* all that is sure without the size that was asked for */
                     : heap_overhead_bytes(source->tables.allocator, target->block.bytes));
    }
    site.largest = *largest;
    site.frames.context = largest->block.context;
    return site;
}

/* Pages that were never touched are listed too. */
static uint64_t importance_of(const struct site *site)
{
    return site->total.resident_bytes + site->overhead_bytes +
           (site->total.bytes - site->total.resident_bytes) / 16;
}

static bool can_be_judged(const struct site *site, uint64_t rss_bytes, bool exact)
{
    return site->total.bytes >= sites_least_bytes(rss_bytes) &&
           (exact || !block_is_small(&site->largest.block) || site->count >= FEWEST_SAMPLES);
}

typedef LIST_OF(struct common_frames) merger_list;

/* Gives the light sites of small blocks, or of large ones, the numbers of their mergers. */
static void merge_light_sites(struct source *source, const target_list *targets, uint64_t rss_bytes,
                              bool exact, bool small, merger_list *mergers)
{
    LIST_OF(struct light_path) paths = {0};
    const struct target *end = targets->items + targets->count;
    for (struct target *first = targets->items; first < end;) {
        struct site site = site_at(source, targets, first);
        bool alone = can_be_judged(&site, rss_bytes, exact);
        if (first->site < MERGED_SITE && block_is_small(&first->block) == small &&
            (!alone || importance_of(&site) < rss_bytes / HEAVY_SHARES))
            LIST_PUSH(source, paths,
                      (struct light_path){first->block.context, site.total.resident_bytes, alone,
                                          .owner = first});
        first += site.count;
    }
    merging_merge(source, paths.items, paths.count, rss_bytes / WEIGHTY_SHARES);

    size_t earlier = mergers->count;
    for (const struct light_path *path = paths.items;
         paths.count && path < paths.items + paths.count; path++) {
        size_t number = earlier + path->merger - 1;
        while (path->merger && mergers->count <= number && !source->out_of_memory)
            LIST_PUSH(source, *mergers, (struct common_frames){0});
        if (!path->merger || source->out_of_memory)
            continue;
        mergers->items[number] = path->common;
        struct target *target = path->owner;
        for (uint64_t site = target->site; target < end && target->site == site; target++)
            target->site = MERGED_SITE | number;
    }
    LIST_RELEASE(source, paths);
}

static int compare_importance(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    if (importance_of(a) != importance_of(b))
        return importance_of(a) > importance_of(b) ? -1 : 1;
    return (a->targets > b->targets) - (a->targets < b->targets);
}

void sites_form(struct source *source, target_list *targets, uint64_t rss_bytes, bool exact,
                site_list *sites)
{
    for (size_t i = 0; i < targets->count; i++)
        targets->items[i].site = site_of(&targets->items[i]);
    order_by_key(source, targets->items, targets->count, sizeof *targets->items, key_of_site);
    if (!targets->count || source->out_of_memory)
        return;
    merger_list mergers = {0};
    merge_light_sites(source, targets, rss_bytes, exact, false, &mergers);
    merge_light_sites(source, targets, rss_bytes, exact, true, &mergers);
    if (mergers.count) {
        order_by_key(source, targets->items, targets->count, sizeof *targets->items,
                     key_of_context);
        order_by_key(source, targets->items, targets->count, sizeof *targets->items, key_of_site);
    }

    for (struct target *first = targets->items;
         first < targets->items + targets->count && !source->out_of_memory;) {
        struct site site = site_at(source, targets, first);
        site.merged = (first->site & (NAMED_SITE | MERGED_SITE)) == MERGED_SITE;
        if (site.merged && mergers.items)
            site.frames = mergers.items[first->site & ~MERGED_SITE];
        if (can_be_judged(&site, rss_bytes, exact))
            LIST_PUSH(source, *sites, site);
        first += site.count;
    }
    LIST_RELEASE(source, mergers);
    if (sites->count)
        qsort(sites->items, sites->count, sizeof *sites->items, compare_importance);
    sites->count = sites->count < MOST_SITES ? sites->count : MOST_SITES;
}
