#include "snapshot/census.h"

#include <inttypes.h>
#include <string.h>

#include "base/phrase.h"
#include "measure/pages.h"
#include "snapshot/arenas.h"

enum {
    SAMPLES = 32768,
    SMALL_GROUPS = BLOCK_LARGE_BYTES / 16 + 2,
    FIRST_CONTEXT = TREE_PARTIAL_ROOT + 1,
    LONE_SHARES = 64, /* of RSS: a block so large is a group by itself, unless it has many peers */
    MOST_LONE_PEERS = 8,
    SIZE_SHARES = 256, /* blocks of one size that are less than this join their neighbours */
};

struct page_summary {
    uint16_t small_end, bytes, blocks; /* of the small blocks that start in it */
    bool is_heap;
};

struct counter {
    struct arena_visitor visitor;
    struct census *census;
    uint64_t bytes_per_sample;
    uintptr_t window_number;
    struct page_summary *window;
};

/* ---- Pages */

static struct page_summary *summary_at(struct counter *counter, uintptr_t address)
{
    uintptr_t page = address / PAGE_BYTES, number = page / SOURCE_WINDOW_PAGES;
    struct pool *pool = &counter->census->subject->pool;
    if (!counter->window || counter->window_number != number) {
        void **slot = table_slot(pool, &counter->census->windows, &number, sizeof number);
        counter->window = *slot =
            *slot ? *slot : pool_allocate(pool, SOURCE_WINDOW_PAGES, sizeof *counter->window);
        counter->window_number = number;
    }
    return &counter->window[page % SOURCE_WINDOW_PAGES];
}

static void count_heap(struct arena_visitor *visitor, uintptr_t start, uintptr_t end)
{
    struct counter *counter = (struct counter *)visitor;
    for (uintptr_t page = start; page < end; page += PAGE_BYTES)
        if (page_is_present(subject_page(counter->census->subject, page)))
            summary_at(counter, page)->is_heap = true;
}

static struct heap_page page_at(const struct heap_index *index, uintptr_t page,
                                struct heap_cost *cost)
{
    uintptr_t number = page / PAGE_BYTES / SOURCE_WINDOW_PAGES;
    const struct page_summary *window =
        table_find(&((const struct census *)index)->windows, &number, sizeof number);
    struct page_summary summary =
        window ? window[page / PAGE_BYTES % SOURCE_WINDOW_PAGES] : (struct page_summary){0};
    *cost = (struct heap_cost){summary.bytes, (uint64_t)summary.blocks * 16};
    return (struct heap_page){summary.is_heap ? POOL_HANDED_OUT : POOL_UNUSED,
                              summary.blocks ? page + summary.small_end : 0};
}

/* ---- Blocks */

/*
 * What was asked for is not known. The end of a block, which may hold anything, must not be taken
 * for its values.
 */
static uint64_t bytes_in_use(struct subject *subject, uintptr_t start, uint64_t usable_bytes,
                             bool mapped)
{
    if (!mapped)
        return usable_bytes - (usable_bytes < BLOCK_LARGE_BYTES + 24 ? 8 : 24);
    uint64_t words[PAGE_BYTES / 8] = {0};
    size_t count = usable_bytes > (size_t)2 * PAGE_BYTES ? COUNT_OF(words) : 0;
    source_copy(&subject->source, words, start + usable_bytes - sizeof words, count * 8);
    for (; count && !words[count - 1]; count--)
        usable_bytes -= 8;
    return usable_bytes;
}

/* Until the blocks are grouped, a record's weight is its usable size. */
static void count_block(struct arena_visitor *visitor, uintptr_t start, uint64_t usable_bytes,
                        bool mapped)
{
    struct counter *counter = (struct counter *)visitor;
    struct census *census = counter->census;
    struct block block = {.start = start,
                          .bytes = bytes_in_use(census->subject, start, usable_bytes, mapped),
                          .weight = usable_bytes,
                          .origin = mapped ? BLOCK_ZEROED : BLOCK_RECYCLED};
    if (block_is_small(&block)) {
        struct page_summary *page = summary_at(counter, start);
        struct census_group *group = &census->groups.items[block.bytes / 16];
        *page = (struct page_summary){(uint16_t)(start % PAGE_BYTES + usable_bytes),
                                      (uint16_t)(page->bytes + block.bytes),
                                      (uint16_t)(page->blocks + 1), true};
        group->blocks++;
        uint64_t hash = start * GOLDEN_FACTOR;
        if (((hash ^ hash >> 32) * GOLDEN_FACTOR >> 32) * counter->bytes_per_sample >> 32 >=
            block.bytes)
            return;
        group->samples++;
    }
    block.serial = census->blocks.count;
    LIST_PUSH(&census->subject->source, census->blocks, block);
}

struct relay {
    struct arena_visitor visitor;
    block_visitor *visit;
    void *argument;
};

static void relay_block(struct arena_visitor *visitor, uintptr_t start, uint64_t usable_bytes,
                        bool mapped)
{
    struct relay *relay = (struct relay *)visitor;
    (void)mapped;
    relay->visit(relay->argument, start, usable_bytes);
}

static void each_block(const struct heap_index *index, block_visitor *visit, void *argument)
{
    arenas_walk(((const struct census *)index)->subject,
                &(&(struct relay){{relay_block, NULL}, visit, argument})->visitor);
}

/* ---- Groups */

static void weigh_sample(struct census *census, struct block *block)
{
    struct census_group *group = &census->groups.items[block->bytes / 16];
    uint64_t blocks = group->blocks / group->samples--;
    group->blocks -= blocks;
    if (!group->name)
        group->name = pool_format(&census->subject->pool, "blocks of %" PRIu64 "-%" PRIu64 " bytes",
                                  block->bytes > 16 ? block->bytes - 7 : 1, block->bytes + 8);
    block->context = (context_id)(FIRST_CONTEXT + block->bytes / 16);
    block->weight = blocks * block->bytes;
}

static struct phrase name_of_large(const struct block *block, uint64_t peers, uint64_t rss_bytes)
{
    uint64_t floor = (uint64_t)1 << (63 - __builtin_clzll(block->weight));
    if (block->weight >= rss_bytes / LONE_SHARES && peers <= MOST_LONE_PEERS)
        return phrase_format("block of %s at 0x%" PRIxPTR, phrase_size(block->weight).text,
                             block->start);
    if (peers > 1 && peers * block->weight >= rss_bytes / SIZE_SHARES)
        return phrase_format("blocks of up to %" PRIu64 " bytes", block->weight);
    return phrase_format("blocks of %s to %s", phrase_size(floor).text,
                         phrase_size(2 * floor).text);
}

static void form_groups(struct census *census)
{
    struct pool scratch = {0}, *pool = &census->subject->pool;
    struct table peers = {0}, groups = {0};
    struct block *first = census->blocks.items + 1,
                 *end = census->blocks.items + census->blocks.count;
    for (struct block *block = first; block < end; block++) {
        void **count = table_slot(&scratch, &peers, &block->weight, sizeof block->weight);
        *count = (void *)((uintptr_t)*count + 1);
    }
    for (struct block *block = first; block < end; block++) {
        if (block_is_small(block)) {
            weigh_sample(census, block);
            continue;
        }
        struct phrase name = name_of_large(
            block, (uintptr_t)table_find(&peers, &block->weight, sizeof block->weight),
            census->subject->rss_bytes);
        void **context = table_slot(&scratch, &groups, name.text, strlen(name.text));
        if (!*context) {
            *context = (void *)(FIRST_CONTEXT + census->groups.count);
            LIST_ADD(pool, census->groups)->name = pool_copy(pool, name.text);
        }
        block->context = (context_id)(uintptr_t)*context;
        block->weight = 0;
    }
    pool_release(&scratch);
}

const char *census_name(const struct census *census, const struct site *site)
{
    if (site->merged)
        return block_is_small(&site->largest.block) ? "small blocks of other sizes"
                                                    : "large blocks of other sizes";
    return census->groups.items[site->frames.context - FIRST_CONTEXT].name;
}

/* ---- Tables */

bool census_read_own(struct source *source, void *into, uintptr_t address, size_t bytes)
{
    (void)source;
    return address && memcpy(into, (const void *)address, bytes);
}

static struct tree_node read_frame(struct source *source, context_id context)
{
    (void)source;
    return (struct tree_node){.parent = TREE_WHOLE_ROOT, .point = context};
}

/* Where it lies does not matter: it says what pointers look like, and that it is no thread's stack.
 */
static uintptr_t first_library(const struct subject *subject)
{
    LIST_EACH (mapping, subject->mappings)
        if (strstr(mapping->path, ".so"))
            return mapping->start;
    return subject->entry;
}

void census_take(struct census *census, struct subject *subject,
                 const struct loaded_binaries *binaries, bool exact)
{
    struct source *source = &subject->source;
    struct counter counter = {{count_block, count_heap},
                              census,
                              .bytes_per_sample = exact ? 1 : 1 + subject->rss_bytes / SAMPLES};
    census->index = (struct heap_index){page_at, each_block};
    census->subject = subject;
    while (census->groups.count < SMALL_GROUPS)
        LIST_ADD(&subject->pool, census->groups);
    LIST_PUSH(source, census->blocks, (struct block){0});
    arenas_walk(subject, &counter.visitor);
    if (source->out_of_memory)
        return;
    form_groups(census);

    struct block **segments = pool_allocate(
        &subject->pool, census->blocks.count / BLOCK_SEGMENT_RECORDS + 1, sizeof(void *));
    for (size_t i = 0; i < census->blocks.count; i += BLOCK_SEGMENT_RECORDS)
        segments[i / BLOCK_SEGMENT_RECORDS] = census->blocks.items + i;
    census->block_limit = (block_id)census->blocks.count;
    source->tables = (struct tables){.main_thread = first_library(subject),
                                     .allocator = ALLOCATOR_GLIBC,
                                     .extents = (uintptr_t)binaries->extents.items,
                                     .extent_count = binaries->extents.count,
                                     .block_segments = (uintptr_t)segments,
                                     .block_limit = (uintptr_t)&census->block_limit};
    source->read_table = census_read_own;
    source->read_frame = read_frame;
    source->heap = &census->index;
    source->shares_pages = subject->shares_pages;
}
