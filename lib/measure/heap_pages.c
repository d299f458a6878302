#include "measure/heap_pages.h"

#include <string.h>

enum { LINE_BYTES = 1 << LINE_BITS };
enum { LARGEST_CLASS_BYTES = 16384 }; /* beyond, what rounding adds is seldom touched */

uint64_t heap_overhead_bytes(enum allocator allocator, uint64_t bytes)
{
    if (allocator == ALLOCATOR_GLIBC)
        return bytes <= 24 ? 32 - bytes : (bytes + 23) / 16 * 16 - bytes;
    if (bytes <= 8)
        return 8 - bytes;
    /* Size classes: so many to each doubling, and at least 16 bytes apart. */
    uint64_t doubling = (uint64_t)1 << (63 - __builtin_clzll(bytes - 1));
    uint64_t step = doubling / (allocator == ALLOCATOR_TCMALLOC ? 8 : 4);
    return -bytes % (step < 16 || bytes > LARGEST_CLASS_BYTES ? 16 : step);
}

static uintptr_t read_pointer(struct source *source, uintptr_t array, size_t index)
{
    uintptr_t pointer = 0;
    if (array)
        source->read_table(source, &pointer, array + index * sizeof pointer, sizeof pointer);
    return pointer;
}

static void load_chunk(struct heap_pages *heap, uintptr_t address)
{
    struct source *source = heap->source;
    uintptr_t region = read_pointer(source, source->tables.shadow_regions,
                                    address_bits(address, ADDRESS_BITS, REGION_BITS));
    size_t index = address_bits(address, REGION_BITS, CHUNK_BITS);
    _Static_assert(!offsetof(struct shadow_region, chunks), "they come first");
    heap->chunk = read_pointer(source, region, index);
    heap->chunk_number = (address >> CHUNK_BITS) + 1;
    if (!region || !source->read_table(source, heap->pools,
                                       region + offsetof(struct shadow_region, pools) +
                                           index * sizeof heap->pools,
                                       sizeof heap->pools))
        memset(heap->pools, 0, sizeof heap->pools);
}

static size_t row_offset_of(struct heap_pages *heap, uintptr_t line)
{
    size_t index = address_bits(line, CHUNK_BITS, LINE_BITS);
    uintptr_t number = line / LINE_BYTES / HEAP_WINDOW_LINES + 1;
    if (heap->chunk_number != (line >> CHUNK_BITS) + 1)
        load_chunk(heap, line);
    if (!heap->chunk)
        return 0;
    if (heap->source->is_local)
        return ((const struct shadow_chunk *)heap->chunk)->lines[index];
    if (heap->lines_number != number &&
        !heap->source->read_table(heap->source, heap->lines,
                                  heap->chunk + offsetof(struct shadow_chunk, lines) +
                                      index / HEAP_WINDOW_LINES * sizeof heap->lines,
                                  sizeof heap->lines))
        memset(heap->lines, 0, sizeof heap->lines);
    heap->lines_number = number;
    return heap->lines[index % HEAP_WINDOW_LINES];
}

/* The tables of a core file may hold anything. */
static unsigned granule_bits_of(const struct heap_pages *heap)
{
    return heap->source->tables.granule_bits == GLIBC_GRANULE_BITS ? GLIBC_GRANULE_BITS
                                                                   : FINE_GRANULE_BITS;
}

/* NULL if no small block has ever started in the line. */
static const uint8_t *row_of(struct heap_pages *heap, uintptr_t line)
{
    size_t offset = row_offset_of(heap, line), row_bytes = row_bytes_of(granule_bits_of(heap));
    if (!offset || offset >= ROWS_PER_CHUNK * row_bytes)
        return NULL;
    if (heap->source->is_local)
        return (const uint8_t *)heap->chunk + offsetof(struct shadow_chunk, rows) + offset;
    size_t number = (uint32_t)offset / (uint32_t)row_bytes;
    size_t window = number / HEAP_WINDOW_ROWS, slot = window % HEAP_WINDOWS,
           bytes = HEAP_WINDOW_ROWS * row_bytes;
    uintptr_t start = heap->chunk + offsetof(struct shadow_chunk, rows) + window * bytes;
    if (heap->window_starts[slot] != start &&
        !heap->source->read_table(heap->source, heap->windows[slot], start, bytes))
        memset(heap->windows[slot], 0, bytes);
    heap->window_starts[slot] = start;
    return heap->windows[slot] + number % HEAP_WINDOW_ROWS * row_bytes;
}

/* A top bit for each head among eight granules. */
static uint64_t heads_at(const uint8_t *granules)
{
    uint64_t word;
    memcpy(&word, granules, sizeof word);
    return (word | word << 1) & UINT64_MAX / 255 * 0x80;
}

enum pool_use heap_pages_use(struct heap_pages *heap, uintptr_t page, uintptr_t *end)
{
    uintptr_t limit = heap->source->heap ? page + PAGE_BYTES : (page | ((1 << POOL_BITS) - 1)) + 1;
    *end = limit < *end ? limit : *end;
    if (heap->source->heap)
        return heap_pages_at(heap, page).use;
    if (heap->chunk_number != (page >> CHUNK_BITS) + 1)
        load_chunk(heap, page);
    return heap->pools[address_bits(page, CHUNK_BITS, POOL_BITS)];
}

void heap_pages_expect(const struct heap_pages *heap, uintptr_t page)
{
    enum { LINES_AHEAD = 128 };
    if (!heap->source->is_local || !heap->chunk || heap->chunk_number != (page >> CHUNK_BITS) + 1)
        return;
    const struct shadow_chunk *chunk = (const struct shadow_chunk *)heap->chunk;
    size_t last = address_bits(page + PAGE_BYTES - 1, CHUNK_BITS, LINE_BITS);
    const char *row = (const char *)chunk->rows + chunk->lines[last];
    __builtin_prefetch((const char *)&chunk->lines[last] + LINES_AHEAD * sizeof *chunk->lines);
    __builtin_prefetch(row + row_bytes_of(granule_bits_of(heap)) - 1);
    __builtin_prefetch(row - 32);
}

struct heap_page heap_pages_at(struct heap_pages *heap, uintptr_t page)
{
    if (heap->source->heap)
        return heap->source->heap->page(heap->source->heap, page, &heap->indexed);
    unsigned bits = granule_bits_of(heap);
    for (uintptr_t line = page + PAGE_BYTES; line != page;) {
        const uint8_t *row = row_of(heap, line -= LINE_BYTES);
        for (size_t at = (size_t)LINE_BYTES >> bits; row && at;) {
            uint64_t heads = heads_at(row + (at -= 8));
            if (!heads)
                continue;
            at += (size_t)(63 - __builtin_clzll(heads)) / 8;
            uint64_t bytes = head_bytes(row + at);
            return (struct heap_page){
                POOL_HANDED_OUT, head_start(row[at], line + (at << bits)) + bytes +
                                     heap_overhead_bytes(heap->source->tables.allocator, bytes)};
        }
    }
    return (struct heap_page){heap->pools[address_bits(page, CHUNK_BITS, POOL_BITS)], 0};
}

ALWAYS_INLINE void each_block(struct heap_pages *heap, uintptr_t page, block_visitor *visit,
                              void *argument)
{
    if (heap->source->heap) {
        heap->source->heap->each_block(heap->source->heap, page, visit, argument);
        return;
    }
    unsigned bits = granule_bits_of(heap);
    for (uintptr_t line = page; line < page + PAGE_BYTES; line += LINE_BYTES) {
        const uint8_t *row = row_of(heap, line);
        for (size_t at = 0; row && at < (size_t)LINE_BYTES >> bits; at += 8)
            for (uint64_t heads = heads_at(row + at); heads; heads &= heads - 1) {
                size_t head = at + (size_t)__builtin_ctzll(heads) / 8;
                visit(argument, head_start(row[head], line + (head << bits)),
                      head_bytes(row + head));
            }
    }
}

void heap_pages_each_block(struct heap_pages *heap, uintptr_t page, block_visitor *visit,
                           void *argument)
{
    each_block(heap, page, visit, argument);
}

struct count {
    enum allocator allocator;
    struct heap_cost cost;
};

static void count_block(void *argument, uintptr_t start, uint64_t bytes)
{
    (void)start;
    struct count *count = argument;
    count->cost.bytes += bytes;
    count->cost.overhead_bytes += heap_overhead_bytes(count->allocator, bytes);
}

struct heap_cost heap_pages_count(struct heap_pages *heap, uintptr_t page)
{
    if (heap->source->heap)
        return heap->indexed;
    struct count count = {.allocator = heap->source->tables.allocator};
    each_block(heap, page, count_block, &count);
    return count.cost;
}

static void visit_chunk(struct heap_pages *heap, uintptr_t chunk, block_visitor *visit,
                        void *argument)
{
    enum { STRETCH_BYTES = 32 << 10 };
    for (uintptr_t start = chunk; start < chunk + (1 << CHUNK_BITS); start += STRETCH_BYTES)
        for (uintptr_t line = start; line < start + STRETCH_BYTES; line += LINE_BYTES)
            if (row_offset_of(heap, line)) {
                visit(argument, start, STRETCH_BYTES);
                break;
            }
}

void heap_pages_each_stretch(struct source *source, block_visitor *visit, void *argument)
{
    if (source->heap) {
        source->heap->each_stretch(source->heap, visit, argument);
        return;
    }
    struct heap_pages heap = {.source = source};
    uintptr_t regions[1 << (ADDRESS_BITS - REGION_BITS)], chunks[1 << (REGION_BITS - CHUNK_BITS)];
    if (!source->read_table(source, regions, source->tables.shadow_regions, sizeof regions))
        return;
    for (uintptr_t region = 0; region < COUNT_OF(regions); region++) {
        if (!regions[region] || !source->read_table(source, chunks, regions[region], sizeof chunks))
            continue;
        for (uintptr_t chunk = 0; chunk < COUNT_OF(chunks); chunk++)
            if (chunks[chunk])
                visit_chunk(&heap, region << REGION_BITS | chunk << CHUNK_BITS, visit, argument);
    }
}
