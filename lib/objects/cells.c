#include "objects/cells.h"

#include "objects/shadow.h"

#define ADDRESS_LIMIT ((uintptr_t)1 << ADDRESS_BITS)

/* The tables differ only in scale. */
enum scale { NARROW, WIDE, VAST, SCALES };

static const struct {
    unsigned cell_bits, piece_bits; /* a piece is mapped, or missing, as a whole */
} tables[SCALES] = {
    {CELL_BITS, CHUNK_BITS}, {WIDE_CELL_BITS, REGION_BITS}, {VAST_CELL_BITS, REGION_BITS}};

/* For each table, the longest block that it has held: how far back a holder can start. */
static _Atomic uint64_t longest[SCALES];

static enum scale scale_of(const struct block *block)
{
    return block->bytes >> VAST_CELL_BITS ? VAST : block->bytes >> WIDE_CELL_BITS ? WIDE : NARROW;
}

ALWAYS_INLINE _Atomic block_id *cell_at(enum scale scale, uintptr_t address, bool making)
{
    size_t cell = address_bits(address, tables[scale].piece_bits, tables[scale].cell_bits);
    if (scale == NARROW) {
        struct shadow_chunk *chunk = making ? shadow_make_chunk(address) : shadow_chunk_at(address);
        return chunk ? &chunk->cells[cell] : NULL;
    }
    struct shadow_region *region = making ? shadow_make_region(address) : shadow_region_at(address);
    if (!region)
        return NULL;
    return scale == WIDE ? &region->wide_cells[cell] : &region->vast_cells[cell];
}

block_id cells_add(const struct block *block)
{
    enum scale scale = scale_of(block);
    shadow_clear_small(block->start, block->bytes);
    _Atomic block_id *cell = cell_at(scale, block->start, true);
    block_id id = cell ? blocks_add(block) : 0;
    if (!id)
        return 0;
    uint64_t reach = page_ceiling(block->bytes), known = longest[scale];
    while (reach > known && !atomic_compare_exchange_weak(&longest[scale], &known, reach))
        continue;
    block_id stale = atomic_exchange(cell, id);
    if (stale)
        blocks_remove(stale);
    return id;
}

void cells_remove(block_id id, const struct block *block)
{
    block_id expected = id;
    if (atomic_compare_exchange_strong(cell_at(scale_of(block), block->start, false), &expected, 0))
        blocks_remove(id);
}

/* Of two records that claim one address, the older is stale. */
struct newest {
    block_id id;
    struct block block;
};

static void keep_newest(block_id id, const struct block *block, void *argument)
{
    struct newest *newest = argument;
    if (block->serial > newest->block.serial)
        *newest = (struct newest){id, *block};
}

block_id cells_find_start(uintptr_t start, enum block_kind kind, struct block *block)
{
    struct newest newest = {0};
#pragma GCC unroll 3
    for (enum scale scale = NARROW; scale < SCALES; scale++) {
        _Atomic block_id *cell = cell_at(scale, start, false);
        block_id id = cell ? *cell : 0;
        if (id && blocks_read(id, block) && block->start == start && block->kind == kind)
            keep_newest(id, block, &newest);
    }
    *block = newest.block;
    return newest.id;
}

struct search {
    uintptr_t start, end;
    bool mappings_only;
    void (*visit)(block_id id, const struct block *block, void *argument);
    void *argument;
};

static void consider(block_id id, const struct search *search)
{
    struct block block;
    if (blocks_read(id, &block) && block.start < search->end &&
        block.start + block.bytes > search->start &&
        (block.kind == BLOCK_MAPPING || !search->mappings_only))
        search->visit(id, &block, search->argument);
}

static void search_table(enum scale scale, const struct search *search)
{
    unsigned cell_bits = tables[scale].cell_bits, piece_bits = tables[scale].piece_bits;
    uint64_t reach = longest[scale];
    uintptr_t end = search->end < ADDRESS_LIMIT ? search->end : ADDRESS_LIMIT;
    uintptr_t at = search->start > reach ? search->start - reach : 0;
    for (at = at >> cell_bits << cell_bits; reach && at < end;) {
        uintptr_t piece_end = ((at >> piece_bits) + 1) << piece_bits;
        const _Atomic block_id *cell = cell_at(scale, at, false);
        for (; cell && at < piece_end && at < end; cell++, at += (uintptr_t)1 << cell_bits) {
            block_id id = *cell;
            if (id)
                consider(id, search);
        }
        at = piece_end;
    }
}

static void search_tables(const struct search *search)
{
    for (enum scale scale = NARROW; scale < SCALES; scale++)
        search_table(scale, search);
}

block_id cells_find_holder(uintptr_t address, struct block *block)
{
    struct newest newest = {0};
    search_tables(&(struct search){address, address + 1, false, keep_newest, &newest});
    *block = newest.block;
    return newest.id;
}

void cells_each_mapping(uintptr_t start, uintptr_t end,
                        void (*visit)(block_id id, const struct block *mapping, void *argument),
                        void *argument)
{
    search_tables(&(struct search){start, end, true, visit, argument});
}
