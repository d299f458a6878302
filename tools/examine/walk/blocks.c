#include "examine/walk/blocks.h"

#include <string.h>

#include "examine/walk/mirror.h"

enum {
    SPAN_BYTES = PAGE_BYTES,
    SPANS_PER_PLOT = BLOCKS_PLOT_BYTES / SPAN_BYTES,
    UNIT_BYTES = 8, /* blocks start at multiples of it */
    SPAN_UNITS = SPAN_BYTES / UNIT_BYTES,
    SPAN_WORDS = SPAN_UNITS / 64,
};

/* The small blocks that start in it. The state of a known one has its index from `first_known`. */
struct span {
    size_t first_known, count;
    uint64_t starts[SPAN_WORDS];
    uint16_t before[SPAN_WORDS]; /* how many start in earlier words */
    struct block_state states[];
};

static void add_stretch(void *argument, uintptr_t start, uint64_t bytes)
{
    struct blocks *blocks = argument;
    uintptr_t first = start / SPAN_BYTES, end = (start + bytes - 1) / SPAN_BYTES + 1;
    size_t count = blocks->stretches.count;
    if (!count || blocks->stretches.items[count - 1].end < first)
        *LIST_ADD(blocks->pool, blocks->stretches) =
            (struct stretch){first, first, blocks->span_count};
    struct stretch *last = &blocks->stretches.items[blocks->stretches.count - 1];
    if (end > last->end) {
        blocks->span_count += end - last->end;
        last->end = end;
    }
}

static void widen(struct blocks *blocks, uintptr_t start, uintptr_t end)
{
    blocks->lowest = start < blocks->lowest ? start : blocks->lowest;
    blocks->end = end > blocks->end ? end : blocks->end;
}

void blocks_open(struct blocks *blocks, struct examination *examination, struct pool *pool)
{
    static const struct stretch none;
    *blocks = (struct blocks){
        examination, pool,
        pool_allocate(pool, examination->blocks.count + 1, sizeof *blocks->known_states),
        .last_stretch = &none, .heap.source = mirror_of(examination->source, pool)};
    pool_make_dense(blocks->known_states, examination->blocks.count * sizeof *blocks->known_states);
    heap_pages_each_stretch(blocks->heap.source, add_stretch, blocks);
    blocks->spans = pool_allocate(pool, blocks->span_count + 1, sizeof(void *));
    blocks->lowest = UINTPTR_MAX;
    LIST_EACH (stretch, blocks->stretches)
        widen(blocks, stretch->first * SPAN_BYTES, stretch->end * SPAN_BYTES + PAGE_BYTES);
    LIST_EACH (known, examination->blocks)
        if (known->kind != BLOCK_HEAP || known->bytes >= BLOCK_LARGE_BYTES) {
            *LIST_ADD(pool, blocks->large) = known;
            widen(blocks, known->start, known->start + known->bytes);
        }
}

/* How many known blocks start below an address. */
static size_t known_below(const struct blocks *blocks, uintptr_t address)
{
    const struct examined_block *known = blocks->examination->blocks.items;
    size_t low = 0;
    for (size_t count = blocks->examination->blocks.count; count;) {
        bool is_below = known[low + count / 2].start < address;
        low += is_below ? count / 2 + 1 : 0;
        count = is_below ? count - count / 2 - 1 : count / 2;
    }
    return low;
}

/* ---- Spans */

struct loader {
    struct span *span;
    const struct examined_block *known, *next_known, *known_end;
    size_t next_unit;
};

static void add_small_block(void *argument, uintptr_t start, uint64_t bytes)
{
    struct loader *loader = argument;
    struct span *span = loader->span;
    size_t unit = start % SPAN_BYTES / UNIT_BYTES;
    /* The shadow is the host's memory, and so may hold anything. */
    if (!bytes || bytes >= PAGE_BYTES || unit < loader->next_unit)
        return;
    loader->next_unit = unit + 1;
    while (loader->next_known < loader->known_end && loader->next_known->start < start)
        loader->next_known++;
    bool is_known = loader->next_known < loader->known_end && loader->next_known->start == start;
    span->starts[unit / 64] |= (uint64_t)1 << unit % 64;
    span->states[span->count++] =
        (struct block_state){is_known ? (uint16_t)(loader->next_known - loader->known) : 0,
                             is_known ? MARK_KNOWN : 0, bytes % PAGE_BYTES};
}

/* Valid until the next call. */
static struct span *read_span(struct blocks *blocks, uintptr_t number)
{
    static union {
        struct span span;
        char room[sizeof(struct span) + SPAN_UNITS * sizeof(struct block_state)];
    } scratch;
    struct span *span = memset(&scratch, 0, sizeof *span);
    const struct examined_block *known = blocks->examination->blocks.items;
    uintptr_t start = number * SPAN_BYTES;
    span->first_known = known_below(blocks, start);
    struct loader loader = {span, known + span->first_known, known + span->first_known,
                            known + blocks->examination->blocks.count, 0};
    if (heap_pages_at(&blocks->heap, start).small_end)
        heap_pages_each_block(&blocks->heap, start, add_small_block, &loader);
    for (size_t word = 1; word < SPAN_WORDS; word++)
        span->before[word] =
            (uint16_t)(span->before[word - 1] + __builtin_popcountll(span->starts[word - 1]));
    return span;
}

static struct span *span_of(struct blocks *blocks, uintptr_t number)
{
    const struct stretch *stretch = blocks->last_stretch;
    if (number < stretch->first || number >= stretch->end) {
        stretch = blocks->stretches.items;
        for (size_t count = blocks->stretches.count; count > 1; count -= count / 2)
            stretch += stretch[count / 2].first <= number ? count / 2 : 0;
        if (!stretch || number < stretch->first || number >= stretch->end)
            return NULL;
        blocks->last_stretch = stretch;
    }
    struct span **slot = &blocks->spans[stretch->spans_before + number - stretch->first];
    if (!*slot) {
        const struct span *span = read_span(blocks, number);
        size_t bytes = sizeof *span + span->count * sizeof *span->states;
        *slot = memcpy(pool_allocate(blocks->pool, 1, bytes), span, bytes);
    }
    return *slot;
}

static struct walked_block block_in(const struct blocks *blocks, struct span *span, size_t index,
                                    uintptr_t start)
{
    struct block_state *state = &span->states[index];
    if (!(state->marks & MARK_KNOWN))
        return (struct walked_block){state, start, state->small_bytes, NULL};
    size_t known = span->first_known + state->holder;
    return (struct walked_block){blocks->known_states + known, start, state->small_bytes,
                                 blocks->examination->blocks.items + known};
}

/* Of the last block that starts at or below a unit. */
static size_t index_at(const struct span *span, size_t unit)
{
    return span->before[unit / 64] +
           (size_t)__builtin_popcountll(span->starts[unit / 64] << (63 - unit % 64)) - 1;
}

/* The last small block that starts at or below an address, if that is near enough to hold it. */
static struct walked_block small_block_from(struct blocks *blocks, uintptr_t address)
{
    for (uintptr_t at = address; address - at < PAGE_BYTES;) {
        struct span *span = span_of(blocks, at / SPAN_BYTES);
        size_t unit = at % SPAN_BYTES / UNIT_BYTES;
        uint64_t starts = span ? span->starts[unit / 64] << (63 - unit % 64) : 0;
        if (starts)
            return block_in(blocks, span, index_at(span, unit),
                            (at / UNIT_BYTES - (size_t)__builtin_clzll(starts)) * UNIT_BYTES);
        at -= (span ? at % (64 * UNIT_BYTES) : at % SPAN_BYTES) + 1;
    }
    return (struct walked_block){0};
}

/* ---- Blocks */

struct walked_block blocks_at(struct blocks *blocks, uintptr_t address)
{
    if (address < blocks->lowest || address >= blocks->end)
        return (struct walked_block){0};
    struct walked_block block = small_block_from(blocks, address);
    if (address - block.start < block.bytes)
        return block;
    const struct examined_block **large = blocks->large.items;
    for (size_t count = blocks->large.count; count > 1; count -= count / 2)
        large += large[count / 2]->start <= address ? count / 2 : 0;
    if (large)
        block = blocks_known(blocks, *large);
    return address - block.start < block.bytes ? block : (struct walked_block){0};
}

/* Finding a state takes three reads, each of which depends on the last. So it goes in rounds. */
void blocks_expect(struct blocks *blocks, const uintptr_t *starts, size_t count)
{
    const struct span *spans[BLOCKS_EXPECTED];
    const struct block_state *states[BLOCKS_EXPECTED];
    for (size_t i = 0; i < count; i++) {
        size_t word = starts[i] % SPAN_BYTES / UNIT_BYTES / 64;
        if ((spans[i] = span_of(blocks, starts[i] / SPAN_BYTES))) {
            __builtin_prefetch(spans[i]);
            __builtin_prefetch(spans[i]->starts + word);
            __builtin_prefetch(spans[i]->before + word);
        }
    }
    for (size_t i = 0; i < count; i++) {
        size_t unit = starts[i] % SPAN_BYTES / UNIT_BYTES;
        states[i] = spans[i] && spans[i]->starts[unit / 64] >> unit % 64 & 1
                        ? spans[i]->states + index_at(spans[i], unit)
                        : NULL;
        __builtin_prefetch(states[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (states[i] && states[i]->marks & MARK_KNOWN)
            __builtin_prefetch(blocks->known_states + spans[i]->first_known + states[i]->holder);
}

struct walked_block blocks_untaken_at(struct blocks *blocks, uintptr_t start)
{
    struct walked_block block = blocks_at(blocks, start);
    return block.state && block.start == start && !block.state->holder ? block
                                                                       : (struct walked_block){0};
}

static void visit_span(struct blocks *blocks, uintptr_t number, walked_visitor *visit,
                       void *argument)
{
    struct span *span = span_of(blocks, number);
    for (size_t word = 0, index = 0; word < SPAN_WORDS; word++)
        for (uint64_t starts = span->starts[word]; starts; starts &= starts - 1) {
            size_t unit = 64 * word + (size_t)__builtin_ctzll(starts);
            struct walked_block block =
                block_in(blocks, span, index++, number * SPAN_BYTES + unit * UNIT_BYTES);
            visit(argument, &block);
        }
}

void blocks_each_small(struct blocks *blocks, size_t stride, walked_visitor *visit, void *argument)
{
    const struct stretch *stretch = blocks->stretches.items;
    for (size_t plot = 0; plot * SPANS_PER_PLOT < blocks->span_count; plot += stride) {
        uint64_t hash = (plot + 1) * GOLDEN_FACTOR;
        size_t first =
            (plot + ((hash ^ hash >> 32) * GOLDEN_FACTOR >> 32) % stride) * SPANS_PER_PLOT;
        for (size_t index = first; index < first + SPANS_PER_PLOT && index < blocks->span_count;
             index++) {
            while (index >= stretch->spans_before + stretch->end - stretch->first)
                stretch++;
            visit_span(blocks, stretch->first + index - stretch->spans_before, visit, argument);
        }
    }
}

size_t blocks_plot_count(const struct blocks *blocks)
{
    return blocks->span_count / SPANS_PER_PLOT;
}
