#include "measure/heap_pages.h"

#include <string.h>

enum { GRANULES_PER_PAGE = PAGE_BYTES >> GRANULE_BITS, SHADOW_PAGE_BITS = 12 + GRANULE_BITS };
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
    if (!heap->chunk || !source->read_table(source, heap->written,
                                            heap->chunk + offsetof(struct shadow_chunk, written),
                                            sizeof heap->written))
        memset(heap->written, 0, sizeof heap->written);
}

static void load_granules(struct heap_pages *heap, uintptr_t address)
{
    uintptr_t granules = heap->chunk + offsetof(struct shadow_chunk, granules) +
                         address_bits(address, CHUNK_BITS, SHADOW_PAGE_BITS) * PAGE_BYTES;
    heap->granules_number = (address >> SHADOW_PAGE_BITS) + 1;
    if (!heap->source->read_table(heap->source, heap->granules, granules, sizeof heap->granules))
        memset(heap->granules, 0, sizeof heap->granules);
}

static const uint8_t *granules_of(const struct heap_pages *heap, uintptr_t page)
{
    return heap->granules + address_bits(page, SHADOW_PAGE_BITS, GRANULE_BITS);
}

/* The top bits of eight granules, which only heads have. */
static uint64_t heads_at(const uint8_t *granules)
{
    uint64_t word;
    memcpy(&word, granules, sizeof word);
    return word & UINT64_MAX / 255 * HEAD_PRESENT;
}

static uint64_t bytes_at(const uint8_t *head)
{
    uint64_t bytes = *head & HEAD_SIZE;
    return bytes < HEAD_SIZE ? bytes : (head[1] & 0x7fU) | (head[2] & 0x1fU) << 7;
}

struct heap_page heap_pages_at(struct heap_pages *heap, uintptr_t page)
{
    if (heap->source->heap)
        return heap->source->heap->page(heap->source->heap, page, &heap->indexed);
    if (heap->chunk_number != (page >> CHUNK_BITS) + 1)
        load_chunk(heap, page);
    if (!heap->written[address_bits(page, CHUNK_BITS, SHADOW_PAGE_BITS)])
        return (struct heap_page){heap->pools[address_bits(page, CHUNK_BITS, POOL_BITS)], 0};
    if (heap->granules_number != (page >> SHADOW_PAGE_BITS) + 1)
        load_granules(heap, page);

    const uint8_t *granules = granules_of(heap, page);
    for (size_t at = GRANULES_PER_PAGE; at;) {
        uint64_t heads = heads_at(granules + (at -= 8));
        if (!heads)
            continue;
        at += (size_t)(63 - __builtin_clzll(heads)) / 8;
        uint64_t bytes = bytes_at(granules + at);
        return (struct heap_page){POOL_HANDED_OUT,
                                  page + (at << GRANULE_BITS) + bytes +
                                      heap_overhead_bytes(heap->source->tables.allocator, bytes)};
    }
    return (struct heap_page){POOL_HANDED_OUT, 0};
}

struct heap_cost heap_pages_count(const struct heap_pages *heap, uintptr_t page)
{
    if (heap->source->heap)
        return heap->indexed;
    const uint8_t *granules = granules_of(heap, page);
    struct heap_cost cost = {0};
    for (size_t at = 0; at < GRANULES_PER_PAGE; at += 8)
        for (uint64_t heads = heads_at(granules + at); heads; heads &= heads - 1) {
            uint64_t bytes = bytes_at(granules + at + __builtin_ctzll(heads) / 8);
            cost.bytes += bytes;
            cost.overhead_bytes += heap_overhead_bytes(heap->source->tables.allocator, bytes);
        }
    return cost;
}

void heap_pages_each_block(const struct heap_pages *heap, uintptr_t page, block_visitor *visit,
                           void *argument)
{
    if (heap->source->heap) {
        heap->source->heap->each_block(heap->source->heap, page, visit, argument);
        return;
    }
    const uint8_t *granules = granules_of(heap, page);
    for (size_t at = 0; at < GRANULES_PER_PAGE; at += 8)
        for (uint64_t heads = heads_at(granules + at); heads; heads &= heads - 1) {
            size_t head = at + (size_t)__builtin_ctzll(heads) / 8;
            visit(argument, page + (head << GRANULE_BITS), bytes_at(granules + head));
        }
}

static void visit_chunk(struct heap_pages *heap, uintptr_t chunk, block_visitor *visit,
                        void *argument)
{
    load_chunk(heap, chunk);
    for (size_t part = 0; part < LENGTH_OF(heap->written); part++)
        if (heap->written[part])
            visit(argument, chunk + (part << SHADOW_PAGE_BITS), 1 << SHADOW_PAGE_BITS);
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
    for (uintptr_t region = 0; region < LENGTH_OF(regions); region++) {
        if (!regions[region] || !source->read_table(source, chunks, regions[region], sizeof chunks))
            continue;
        for (uintptr_t chunk = 0; chunk < LENGTH_OF(chunks); chunk++)
            if (chunks[chunk])
                visit_chunk(&heap, region << REGION_BITS | chunk << CHUNK_BITS, visit, argument);
    }
}
