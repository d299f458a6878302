#include "measure/accounting.h"

#include <string.h>

#include "measure/heap_pages.h"
#include "measure/order.h"
#include "values/mixer.h"

enum {
    COUNTED_PAGES = 8192,
    PAGES_PER_COST = 5,             /* the blocks in one of so many counted pages are added up */
    LEAST_UNSEEN_BYTES = 256 << 10, /* the loader and libc map a little behind our back */
    LEAST_SCRAPS_BYTES = 1 << 20,   /* in all such stretches together */
    HUGE_PAGE_BYTES = 2 << 20,
    THREAD_BLOCK_PAGES = 3,
};

/* Whole pages whose owner is known. Where two overlap, the one that starts first has them. */
enum owner { OWNER_LIBRARY, OWNER_MODULE, OWNER_ALLOCATOR, OWNER_STACK, OWNER_MAPPING, OWNER_HEAP };

struct owned {
    uintptr_t start, end;
    enum owner owner;
};

/* Of pages that the allocator has handed out. */
struct count {
    uint64_t all_pages, pages; /* the rest is of those that were counted */
    uint64_t free_pages, used_pages;
    uint64_t cost_pages; /* among the used */
    struct heap_cost cost;
};

struct walk {
    struct pages *pages;
    struct source *source;
    target_list *targets;
    struct accounting sum;
    LIST_OF(struct owned) owned;
    target_list scraps; /* short stretches that no hook saw */
    uint64_t scrap_bytes;

    const struct region *region;
    uint64_t left_bytes; /* of its RSS */
    bool has_heap;
    struct target unseen; /* the stretch so far, if it has resident bytes */

    struct heap_pages heap;
    uint64_t pool_bytes; /* the allocator's pages, whatever is in them */
    uint64_t count_every, cost_every;
    struct count counts[2]; /* outside large blocks, and inside */
};

static uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* ---- Whose pages are whose */

static void add_owned(struct walk *walk, uintptr_t start, uintptr_t end, enum owner owner)
{
    struct owned *last = walk->owned.count ? &walk->owned.items[walk->owned.count - 1] : NULL;
    if (last && last->owner == owner && start >= last->start && page_floor(start) <= last->end)
        last->end = page_ceiling(end) > last->end ? page_ceiling(end) : last->end;
    else if (start < end)
        LIST_PUSH(walk->source, walk->owned,
                  (struct owned){page_floor(start), page_ceiling(end), owner});
}

static uint64_t key_of_owned(const void *item)
{
    const struct owned *owned = item;
    return owned->start | owned->owner;
}

static void list_owned(struct walk *walk, const extent_list *extents)
{
    struct source *source = walk->source;
    uint32_t count = 0;
    own_range range;
    source->read_table(source, &count, source->tables.own_range_count, sizeof count);
    for (uint32_t i = 0; i < count && i < OWN_MAX_RANGES; i++)
        if (source->read_table(source, &range, source->tables.own_ranges + i * sizeof range,
                               sizeof range))
            add_owned(walk, own_range_start(range), own_range_end(range), OWNER_LIBRARY);
    for (const struct extent *extent = extents->items; extent < extents->items + extents->count;
         extent++)
        if (extent->is_segment)
            add_owned(walk, extent->start, extent->start + extent->bytes,
                      extent->of_allocator ? OWNER_ALLOCATOR : OWNER_MODULE);
    for (size_t i = 0; i < walk->targets->count; i++) {
        const struct block *block = &walk->targets->items[i].block;
        if (block->kind == BLOCK_MAPPING)
            add_owned(walk, block->start, block->start + block->bytes,
                      block->stack ? OWNER_STACK : OWNER_MAPPING);
        else if (block->kind == BLOCK_HEAP && !block_is_small(block))
            add_owned(walk, block->start, block->start + block->bytes, OWNER_HEAP);
    }
    order_by_key(source, walk->owned.items, walk->owned.count, sizeof(struct owned), key_of_owned);
}

/* ---- Pages */

/* Moves *at to the next run of resident pages before `limit`, and returns its end; or 0. */
static uintptr_t next_resident(const struct walk *walk, uintptr_t *at, uintptr_t limit)
{
    bool shared_is_real = walk->source->shares_pages || walk->region->kind != REGION_ANONYMOUS;
    for (uintptr_t end = limit; *at < limit && walk->left_bytes; *at = end, end = limit) {
        enum page_state state = pages_run(walk->pages, *at, &end);
        if (state == PAGE_OWN || (state == PAGE_SHARED && shared_is_real))
            return end;
    }
    return 0;
}

/* Pages may have come in since the kernel counted, and the parts must still add up. */
static void book(struct walk *walk, uint64_t *part, uint64_t bytes)
{
    bytes = lesser(bytes, walk->left_bytes);
    walk->left_bytes -= bytes;
    *part += bytes;
}

static void book_range(struct walk *walk, uint64_t *part, uintptr_t at, uintptr_t limit)
{
    for (uintptr_t end; (end = next_resident(walk, &at, limit)); at = end)
        book(walk, part, end - at);
}

/* glibc puts a thread's control block, whose first and third words point to it, atop its stack. */
static bool ends_in_thread_block(const struct walk *walk, uintptr_t start, uintptr_t end)
{
    uintptr_t words[THREAD_BLOCK_PAGES * PAGE_BYTES / sizeof(uintptr_t)];
    size_t bytes = lesser(sizeof words, end - start);
    for (start = end - bytes; bytes; start += PAGE_BYTES, bytes -= PAGE_BYTES)
        if (!pages_count(walk->pages, start, bytes).bytes[PAGE_ABSENT])
            break;
    if (!bytes || source_copy(walk->source, words, start, bytes) != (long)bytes)
        return false;
    for (size_t i = 0; i < bytes / sizeof *words; i += 8)
        if (words[i] == start + i * sizeof *words && words[i + 2] == words[i])
            return words[i] != walk->source->tables.main_thread;
    return false;
}

static void close_unseen(struct walk *walk)
{
    const struct region *region = walk->region;
    struct target unseen = walk->unseen;
    walk->unseen.resident_bytes = 0;
    if (!unseen.resident_bytes)
        return;
    bool anonymous = region->kind == REGION_ANONYMOUS;
    uint64_t *part = &walk->sum.mapped_bytes;
    if (anonymous &&
        ends_in_thread_block(walk, unseen.block.start, unseen.block.start + unseen.block.bytes))
        part = &walk->sum.stack_bytes;
    else if (walk->has_heap && unseen.block.bytes <= HUGE_PAGE_BYTES)
        part = &walk->pool_bytes; /* the rest of its last huge page, or its header */
    else if (!region->readable)
        part = &walk->sum.other_bytes;
    else if (unseen.resident_bytes < LEAST_UNSEEN_BYTES)
        part = &walk->scrap_bytes;
    if (part == &walk->scrap_bytes)
        LIST_PUSH(walk->source, walk->scraps, unseen);
    if (part == &walk->sum.mapped_bytes)
        LIST_PUSH(walk->source, *walk->targets, unseen);
    if (part == &walk->sum.other_bytes)
        walk->sum.device_bytes += unseen.resident_bytes;
    book(walk, part, unseen.resident_bytes);
}

static void add_unseen(struct walk *walk, uintptr_t start, uintptr_t end)
{
    struct target *unseen = &walk->unseen;
    if (!unseen->resident_bytes)
        *unseen = (struct target){.block = {.kind = BLOCK_UNSEEN,
                                            .origin = BLOCK_ZEROED,
                                            .start = start,
                                            .shared = walk->region->kind == REGION_SHARED},
                                  .region = walk->region};
    unseen->block.bytes = end - unseen->block.start;
    unseen->resident_bytes += end - start;
}

static void count_page(struct walk *walk, uintptr_t address, bool in_block, struct count *count)
{
    count->pages++;
    if (!heap_pages_at(&walk->heap, address).small_end) {
        count->free_pages +=
            !in_block && heap_pages_at(&walk->heap, address - PAGE_BYTES).small_end <= address;
    } else if (mixer_scramble(count->used_pages++) % walk->cost_every == 0) {
        struct heap_cost cost = heap_pages_count(&walk->heap, address);
        count->cost.bytes += cost.bytes;
        count->cost.overhead_bytes += cost.overhead_bytes;
        count->cost_pages++;
    }
}

/* One page in so many is counted, at places that do not fall in step with the allocator. */
static uint64_t page_of_turn(uint64_t turn, uint64_t every)
{
    return turn * every + mixer_scramble(turn) % every;
}

static void count_pages(struct walk *walk, uintptr_t at, uintptr_t end, bool in_block)
{
    struct count *count = &walk->counts[in_block];
    uint64_t every = walk->count_every, first = count->all_pages;
    count->all_pages += (end - at) / PAGE_BYTES;
    for (uint64_t turn = first / every; turn * every < count->all_pages; turn++) {
        uint64_t page = page_of_turn(turn, every);
        if (page < first || page >= count->all_pages)
            continue;
        uint64_t later = page_of_turn(turn + 3, every);
        heap_pages_expect(&walk->heap, at + (later - first) * PAGE_BYTES);
        count_page(walk, at + (page - first) * PAGE_BYTES, in_block, count);
    }
}

/* Takes the first pages of a resident run that the allocator has used alike. Returns their end. */
static uintptr_t add_anonymous_pages(struct walk *walk, uintptr_t at, uintptr_t end, bool in_block)
{
    enum pool_use use = heap_pages_use(&walk->heap, at, &end);
    /* Other allocators than glibc's keep their own books there. */
    if (!use && walk->source->tables.allocator != ALLOCATOR_GLIBC &&
        !strcmp(walk->region->name, "[heap]"))
        use = POOL_MAPPED;
    if (!in_block && !use) {
        add_unseen(walk, at, end);
        return end;
    }
    walk->has_heap |= use != POOL_UNUSED;
    close_unseen(walk);
    book(walk,
         !in_block && use == POOL_MAPPED ? &walk->sum.allocator_overhead_bytes : &walk->pool_bytes,
         end - at);
    if (use == POOL_HANDED_OUT)
        count_pages(walk, at, end, in_block);
    return end;
}

/* For pages that nothing holds, or that large heap blocks do: small ones may share those. */
static void add_range(struct walk *walk, uintptr_t at, uintptr_t limit, bool in_block)
{
    enum region_kind kind = walk->region->kind;
    if (!in_block && kind != REGION_ANONYMOUS && kind != REGION_SHARED)
        return;
    for (uintptr_t end; (end = next_resident(walk, &at, limit)); at = end)
        if (kind == REGION_SHARED && !in_block)
            add_unseen(walk, at, end);
        else
            while (at < end)
                at = add_anonymous_pages(walk, at, end, in_block);
    close_unseen(walk);
}

/* ---- Regions */

static void add_region(struct walk *walk, const struct region *region, size_t *next)
{
    struct accounting *sum = &walk->sum;
    uint64_t *const parts[] = {[OWNER_LIBRARY] = &sum->own_bytes,
                               [OWNER_MODULE] = &sum->static_bytes,
                               [OWNER_ALLOCATOR] = &sum->allocator_overhead_bytes,
                               [OWNER_STACK] = &sum->stack_bytes,
                               [OWNER_MAPPING] = &sum->mapped_bytes};
    walk->region = region;
    walk->left_bytes = region->rss_bytes;
    walk->has_heap = false;
    uintptr_t at = region->start;
    for (; *next < walk->owned.count && walk->owned.items[*next].start < region->end; ++*next) {
        const struct owned *range = &walk->owned.items[*next];
        uintptr_t start = range->start > at ? range->start : at,
                  end = lesser(range->end, region->end);
        if (start < end) {
            add_range(walk, at, start, false);
            if (range->owner == OWNER_HEAP)
                add_range(walk, start, end, true);
            else
                book_range(walk, parts[range->owner], start, end);
            at = end;
        }
        if (range->end > region->end)
            break;
    }
    add_range(walk, at, region->end, false);

    if (region->kind == REGION_DEVICE)
        sum->device_bytes += walk->left_bytes;
    else if (region->rest == PAGE_UNKNOWN)
        sum->reservation_bytes += walk->left_bytes;
    book(walk,
         region->kind == REGION_FILE    ? &sum->file_bytes
         : region->kind == REGION_STACK ? &sum->stack_bytes
                                        : &sum->other_bytes,
         walk->left_bytes);
}

/* Shares out the allocator's pages: to live blocks, to what they cost beyond, and the rest free. */
static void divide_pool(struct walk *walk)
{
    struct accounting *sum = &walk->sum;
    struct heap_cost cost = {0};
    for (const struct count *count = walk->counts; count < walk->counts + 2; count++) {
        double scale = count->pages ? (double)count->all_pages / (double)count->pages : 0;
        sum->free_page_bytes += (uint64_t)(scale * (double)count->free_pages) * PAGE_BYTES;
        scale *= count->cost_pages ? (double)count->used_pages / (double)count->cost_pages : 0;
        cost.bytes += (uint64_t)(scale * (double)count->cost.bytes);
        cost.overhead_bytes += (uint64_t)(scale * (double)count->cost.overhead_bytes);
    }
    sum->small_bytes = cost.bytes;
    for (size_t i = 0; i < walk->targets->count; i++) {
        const struct target *target = &walk->targets->items[i];
        if (target->block.kind != BLOCK_HEAP || block_is_small(&target->block))
            continue;
        cost.bytes += target->resident_bytes;
        cost.overhead_bytes +=
            heap_overhead_bytes(walk->source->tables.allocator, target->block.bytes);
    }
    uint64_t left = walk->pool_bytes;
    left -= sum->free_page_bytes = lesser(sum->free_page_bytes, left);
    left -= sum->heap_bytes = lesser(cost.bytes, left);
    sum->allocator_overhead_bytes += lesser(cost.overhead_bytes, left);
    sum->allocator_free_bytes = sum->free_page_bytes + left - lesser(cost.overhead_bytes, left);
}

struct accounting accounting_take(struct pages *pages, target_list *targets,
                                  const extent_list *extents, bool exact)
{
    const region_list *regions = &pages->regions;
    struct walk walk = {
        .pages = pages, .source = pages->source, .targets = targets, .heap.source = pages->source};
    uint64_t rss_bytes = 0, anonymous_bytes = 0;
    for (size_t i = 0; i < regions->count; i++) {
        rss_bytes += regions->items[i].rss_bytes;
        anonymous_bytes +=
            regions->items[i].kind == REGION_ANONYMOUS ? regions->items[i].rss_bytes : 0;
    }
    walk.count_every = exact ? 1 : 1 + anonymous_bytes / PAGE_BYTES / COUNTED_PAGES;
    walk.cost_every =
        exact || anonymous_bytes / PAGE_BYTES < COUNTED_PAGES / PAGES_PER_COST ? 1 : PAGES_PER_COST;
    list_owned(&walk, extents);
    for (size_t i = 0, next = 0; i < regions->count; i++)
        add_region(&walk, &regions->items[i], &next);
    divide_pool(&walk);
    bool lists_scraps = walk.scrap_bytes >= LEAST_SCRAPS_BYTES;
    *(lists_scraps ? &walk.sum.mapped_bytes : &walk.sum.other_bytes) += walk.scrap_bytes;
    for (size_t i = 0; lists_scraps && i < walk.scraps.count; i++)
        LIST_PUSH(walk.source, *targets, walk.scraps.items[i]);
    LIST_RELEASE(walk.source, walk.scraps);
    LIST_RELEASE(walk.source, walk.owned);
    walk.sum.rss_bytes = rss_bytes - walk.sum.own_bytes;
    return walk.sum;
}
