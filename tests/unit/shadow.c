/* Small blocks, packed as tightly as an allocator may, read back from the shadow against a list. */
#include <string.h>

#include "measure/heap_pages.h"
#include "objects/shadow.h"
#include "unit/tap.h"

enum { BLOCKS = 40000 };

static struct small {
    uintptr_t start;
    uint64_t bytes;
    bool live;
} blocks[BLOCKS];

static struct heap_pages heap;
static size_t next_block, mistakes;

static bool read_table(struct source *source, void *into, uintptr_t address, size_t bytes)
{
    (void)source;
    return memcpy(into, (const void *)address, bytes);
}

static void check_block(void *unused, uintptr_t start, uint64_t bytes)
{
    (void)unused;
    while (next_block < BLOCKS && !blocks[next_block].live)
        next_block++;
    mistakes += next_block == BLOCKS || blocks[next_block].start != start ||
                blocks[next_block++].bytes != bytes;
}

static void check_stretch(void *unused, uintptr_t start, uint64_t bytes)
{
    for (uintptr_t page = start; page < start + bytes; page += PAGE_BYTES)
        if (heap_pages_at(&heap, page).small_end)
            heap_pages_each_block(&heap, page, check_block, unused);
}

/* Marks them out of order, so that rows are too; then frees some, one by one or as a range. */
static void fill(uintptr_t at, bool as_glibc, uint64_t seed)
{
    for (size_t i = 0; i < BLOCKS; i++) {
        uint64_t bytes = i < BLOCK_LARGE_BYTES ? i : next_random(&seed) % (i % 8 ? 140 : 4000);
        blocks[i] = (struct small){at, bytes, true};
        at += as_glibc ? bytes + heap_overhead_bytes(ALLOCATOR_GLIBC, bytes)
                       : (bytes + !bytes + 7) / 8 * 8;
    }
    for (size_t i = 0; i < BLOCKS; i++) {
        const struct small *block = &blocks[i * 7919 % BLOCKS];
        shadow_mark_small(shadow_make_granule(block->start), block->start, block->bytes, i % 2);
    }
    for (size_t i = 0; i + 4 < BLOCKS; i += 4 + next_random(&seed) % 40) {
        granule_set(shadow_granule_at(blocks[i].start), 0);
        shadow_clear_small(blocks[i + 2].start, blocks[i + 4].start - blocks[i + 2].start);
        blocks[i].live = blocks[i + 2].live = blocks[i + 3].live = false;
    }
}

static void try_layout(const char *name, uintptr_t base, bool as_glibc)
{
    memset(shadow_regions, 0, sizeof shadow_regions);
    fill(base - (1 << 20) + 16, as_glibc, base);
    struct source source = {.read_table = read_table,
                            .tables = {.granule_bits = (uint8_t)shadow_scale.granule_bits,
                                       .shadow_regions = (uintptr_t)shadow_regions}};
    heap = (struct heap_pages){.source = &source};
    next_block = mistakes = 0;
    heap_pages_each_stretch(&source, check_stretch, NULL);
    for (; next_block < BLOCKS; next_block++)
        mistakes += blocks[next_block].live;
    ok(!mistakes, "%s: the live blocks are listed, with their sizes", name);

    mistakes = 0;
    for (const struct small *block = blocks; block < blocks + BLOCKS; block++) {
        struct block found = {0};
        shadow_find_small(block->start + block->bytes - !!block->bytes, &found);
        mistakes += block->live ? found.start != block->start || found.bytes != block->bytes
                                : found.start != 0;
    }
    ok(!mistakes, "%s: each is found from its last byte, and no freed one is", name);
}

int main(void)
{
    shadow_start(false);
    try_layout("8 bytes apart", 0x100000000000, false);
    shadow_start(true);
    try_layout("as glibc packs them", 0x200000000000, true);
    return done_testing();
}
