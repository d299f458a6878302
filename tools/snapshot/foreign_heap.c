#include "snapshot/foreign_heap.h"

#include <inttypes.h>
#include <string.h>

#include "base/phrase.h"
#include "measure/pages.h"
#include "snapshot/arenas.h"

enum {
    SAMPLES = 32768,
    UNIT_BYTES = 16,
    UNITS_PER_PAGE = PAGE_BYTES / UNIT_BYTES,
    SMALL_GROUPS = BLOCK_LARGE_BYTES / 16 + 2,
    FIRST_CONTEXT = TREE_PARTIAL_ROOT + 1,
    LONE_SHARES = 64, /* of RSS: a block so large is a group by itself, unless it has many peers */
    MOST_LONE_PEERS = 8,
    FILLED_SHARES =
        64, /* of the small blocks of one size: if so many use their last word, all are taken to */
    SIZE_SHARES = 256, /* blocks of one size that are less than this join their neighbours */
};

struct page_summary {
    uint16_t small_end, bytes, blocks; /* of the small blocks that start in it */
    bool is_heap;
};

struct window {
    struct page_summary pages[SOURCE_WINDOW_PAGES];
    /*
     * If blocks are to be found again: a bit for all but the last unit of each, in its first page.
     */
    uint64_t units[][UNITS_PER_PAGE / 64];
};

struct counter {
    struct arena_visitor visitor;
    struct foreign_heap *foreign;
    uint64_t bytes_per_sample;
    uintptr_t window_number;
    struct window *window;
    bool keeps_places;
};

/* ---- Pages */

static struct page_summary *summary_at(struct counter *counter, uintptr_t address)
{
    uintptr_t page = address / PAGE_BYTES, number = page / SOURCE_WINDOW_PAGES;
    struct pool *pool = &counter->foreign->subject->pool;
    if (!counter->window || counter->window_number != number) {
        void **slot = table_slot(pool, &counter->foreign->windows, &number, sizeof number);
        size_t bytes = sizeof *counter->window +
                       counter->keeps_places * SOURCE_WINDOW_PAGES * sizeof *counter->window->units;
        counter->window = *slot = *slot ? *slot : pool_allocate(pool, 1, bytes);
        counter->window_number = number;
    }
    return &counter->window->pages[page % SOURCE_WINDOW_PAGES];
}

static void count_heap(struct arena_visitor *visitor, uintptr_t start, uintptr_t end)
{
    struct counter *counter = (struct counter *)visitor;
    for (uintptr_t page = start; page < end; page += PAGE_BYTES)
        if (page_is_present(subject_page(counter->foreign->subject, page)))
            summary_at(counter, page)->is_heap = true;
}

static const struct window *window_at(const struct heap_index *index, uintptr_t page)
{
    uintptr_t number = page / PAGE_BYTES / SOURCE_WINDOW_PAGES;
    return table_find(&((const struct foreign_heap *)index)->windows, &number, sizeof number);
}

static struct heap_page page_at(const struct heap_index *index, uintptr_t page,
                                struct heap_cost *cost)
{
    const struct window *window = window_at(index, page);
    struct page_summary summary =
        window ? window->pages[page / PAGE_BYTES % SOURCE_WINDOW_PAGES] : (struct page_summary){0};
    uint64_t more =
        (uint64_t)(((const struct foreign_heap *)index)->filled_share * 8 * summary.blocks);
    *cost = (struct heap_cost){summary.bytes + more, (uint64_t)summary.blocks * 16 - more};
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

static void keep_place(struct counter *counter, uintptr_t start, uint64_t usable_bytes)
{
    uint64_t *units = counter->window->units[start / PAGE_BYTES % SOURCE_WINDOW_PAGES];
    size_t first = start % PAGE_BYTES / UNIT_BYTES, end = first + usable_bytes / UNIT_BYTES;
    for (size_t unit = first; unit < end && unit < UNITS_PER_PAGE; unit++)
        units[unit / 64] |= (uint64_t)1 << unit % 64;
    struct foreign_heap *foreign = counter->foreign;
    size_t count = foreign->stretches.count;
    if (!count || foreign->stretches.items[count - 1].end < page_floor(start))
        LIST_ADD(&foreign->subject->pool, foreign->stretches)->start = page_floor(start);
    foreign->stretches.items[foreign->stretches.count - 1].end = page_floor(start) + PAGE_BYTES;
}

/* Until the blocks are grouped, a record's weight is its usable size. */
static void count_block(struct arena_visitor *visitor, struct arena_block found)
{
    uintptr_t start = found.start;
    uint64_t usable_bytes = found.usable_bytes;
    struct counter *counter = (struct counter *)visitor;
    struct foreign_heap *foreign = counter->foreign;
    struct block block = {.start = start,
                          .bytes =
                              bytes_in_use(foreign->subject, start, usable_bytes, found.mapped),
                          .weight = usable_bytes,
                          .origin = found.mapped ? BLOCK_ZEROED : BLOCK_RECYCLED};
    if (block_is_small(&block)) {
        struct page_summary *page = summary_at(counter, start);
        struct size_group *group = &foreign->groups.items[block.bytes / 16];
        *page = (struct page_summary){(uint16_t)(start % PAGE_BYTES + usable_bytes),
                                      (uint16_t)(page->bytes + block.bytes),
                                      (uint16_t)(page->blocks + 1), true};
        if (counter->keeps_places)
            keep_place(counter, start, usable_bytes);
        group->blocks++;
        group->filled += found.fills_last_word;
        uint64_t hash = start * GOLDEN_FACTOR;
        if (((hash ^ hash >> 32) * GOLDEN_FACTOR >> 32) * counter->bytes_per_sample >> 32 >=
            block.bytes)
            return;
        group->samples++;
    }
    block.serial = foreign->blocks.count;
    LIST_PUSH(&foreign->subject->source, foreign->blocks, block);
    *LIST_ADD(&foreign->subject->pool, foreign->usable_bytes) = usable_bytes;
}

static void each_block(const struct heap_index *index, uintptr_t page, block_visitor *visit,
                       void *argument)
{
    const struct window *window = window_at(index, page);
    size_t number = page / PAGE_BYTES % SOURCE_WINDOW_PAGES, first = 0;
    uint64_t within = 0; /* whether the unit before a word is set */
    for (size_t word = 0; word < UNITS_PER_PAGE / 64; word++) {
        uint64_t units = window->units[number][word];
        for (uint64_t edges = units ^ (units << 1 | within); edges; edges &= edges - 1) {
            size_t unit = 64 * word + (size_t)__builtin_ctzll(edges);
            if (units >> unit % 64 & 1)
                first = unit;
            else
                visit(argument, page + first * UNIT_BYTES, (unit - first) * UNIT_BYTES + 8);
        }
        within = units >> 63;
    }
    if (within)
        visit(argument, page + first * UNIT_BYTES,
              window->pages[number].small_end - first * UNIT_BYTES);
}

static void each_stretch(const struct heap_index *index, block_visitor *visit, void *argument)
{
    LIST_EACH (stretch, ((const struct foreign_heap *)index)->stretches)
        visit(argument, stretch->start, stretch->end - stretch->start);
}

/* ---- Groups */

static void weigh_sample(struct foreign_heap *foreign, struct block *block)
{
    struct size_group *group = &foreign->groups.items[block->bytes / 16];
    uint64_t blocks = group->blocks / group->samples--;
    group->blocks -= blocks;
    if (!group->name)
        group->name =
            pool_format(&foreign->subject->pool, "blocks of %" PRIu64 "-%" PRIu64 " bytes",
                        block->bytes > 16 ? block->bytes - 7 : 1, block->bytes + 8);
    block->context = (context_id)(FIRST_CONTEXT + block->bytes / 16);
    block->bytes += group->filled ? 8 : 0;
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

static void judge_last_words(struct foreign_heap *foreign)
{
    uint64_t blocks = 1, filled = 0;
    LIST_EACH (group, foreign->groups) {
        group->filled = group->filled > group->blocks / FILLED_SHARES ? group->blocks : 0;
        blocks += group->blocks;
        filled += group->filled;
    }
    foreign->filled_share = (double)filled / (double)blocks;
}

static void form_groups(struct foreign_heap *foreign)
{
    struct pool scratch = {0}, *pool = &foreign->subject->pool;
    struct table peers = {0}, groups = {0};
    struct block *first = foreign->blocks.items + 1,
                 *end = foreign->blocks.items + foreign->blocks.count;
    for (struct block *block = first; block < end; block++) {
        void **count = table_slot(&scratch, &peers, &block->weight, sizeof block->weight);
        *count = (void *)((uintptr_t)*count + 1);
    }
    for (struct block *block = first; block < end; block++) {
        if (block_is_small(block)) {
            weigh_sample(foreign, block);
            continue;
        }
        struct phrase name = name_of_large(
            block, (uintptr_t)table_find(&peers, &block->weight, sizeof block->weight),
            foreign->subject->rss_bytes);
        void **context = table_slot(&scratch, &groups, name.text, strlen(name.text));
        if (!*context) {
            *context = (void *)(FIRST_CONTEXT + foreign->groups.count);
            LIST_ADD(pool, foreign->groups)->name = pool_copy(pool, name.text);
        }
        block->context = (context_id)(uintptr_t)*context;
        block->weight = 0;
    }
    pool_release(&scratch);
}

const char *foreign_heap_name(const struct foreign_heap *foreign, const struct site *site)
{
    if (site->merged)
        return block_is_small(&site->largest.block) ? "small blocks of other sizes"
                                                    : "large blocks of other sizes";
    return foreign->groups.items[site->frames.context - FIRST_CONTEXT].name;
}

/* ---- Tables */

bool foreign_heap_read_own(struct source *source, void *into, uintptr_t address, size_t bytes)
{
    (void)source;
    return address && memcpy(into, (const void *)address, bytes);
}

static struct tree_node read_frame(struct source *source, context_id context)
{
    (void)source;
    return (struct tree_node){.parent = TREE_WHOLE_ROOT, .point = context};
}

/*
 * Where it lies does not matter: it says what pointers look like, and that it is no thread's stack.
 */
static uintptr_t first_library(const struct subject *subject)
{
    LIST_EACH (mapping, subject->mappings)
        if (strstr(mapping->path, ".so"))
            return mapping->start;
    return subject->entry;
}

void foreign_heap_list(struct foreign_heap *foreign, struct subject *subject,
                       const struct loaded_binaries *binaries, bool exact)
{
    struct source *source = &subject->source;
    struct counter counter = {{count_block, count_heap},
                              foreign,
                              .bytes_per_sample = exact ? 1 : 1 + subject->rss_bytes / SAMPLES,
                              .keeps_places = binaries->have_debug_information};
    foreign->index = (struct heap_index){page_at, each_block, each_stretch};
    foreign->subject = subject;
    while (foreign->groups.count < SMALL_GROUPS)
        LIST_ADD(&subject->pool, foreign->groups);
    LIST_PUSH(source, foreign->blocks, (struct block){0});
    LIST_ADD(&subject->pool, foreign->usable_bytes);
    arenas_walk(subject, &counter.visitor);
    if (source->out_of_memory)
        return;
    judge_last_words(foreign);
    form_groups(foreign);

    struct block **segments = pool_allocate(
        &subject->pool, foreign->blocks.count / BLOCK_SEGMENT_RECORDS + 1, sizeof(void *));
    for (size_t i = 0; i < foreign->blocks.count; i += BLOCK_SEGMENT_RECORDS)
        segments[i / BLOCK_SEGMENT_RECORDS] = foreign->blocks.items + i;
    foreign->block_limit = (block_id)foreign->blocks.count;
    source->tables = (struct tables){.main_thread = first_library(subject),
                                     .allocator = ALLOCATOR_GLIBC,
                                     .extents = (uintptr_t)binaries->extents.items,
                                     .extent_count = binaries->extents.count,
                                     .block_segments = (uintptr_t)segments,
                                     .block_limit = (uintptr_t)&foreign->block_limit};
    source->read_table = foreign_heap_read_own;
    source->read_frame = read_frame;
    source->heap = &foreign->index;
    source->shares_pages = subject->shares_pages;
}
