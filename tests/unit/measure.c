/* The measuring piece on plain buffers, with a written list of mappings and written tables. */
#include <stdlib.h>
#include <string.h>

#include "measure/heap_pages.h"
#include "measure/inventory.h"
#include "unit/tap.h"

#define MIB ((size_t)1 << 20)
enum { MEMORY_BYTES = 8 << 20, MOST_BLOCKS = 512 };

static _Alignas(4096) char memory[MEMORY_BYTES];
static size_t present_bytes;
static char smaps[4096];
static struct block records[MOST_BLOCKS];
static const struct block *segments[] = {records};
static block_id limit;
static uint32_t no_ranges;
static struct tree_node nodes[1024];
static struct inventory inventory;
static uint64_t seed = 1;

static long read_parts(struct source *source, void *into, size_t bytes, const struct iovec *parts,
                       size_t count)
{
    (void)source;
    for (size_t i = 0, done = 0; i < count; done += parts[i++].iov_len) {
        if ((size_t)((char *)parts[i].iov_base - memory) + parts[i].iov_len > present_bytes)
            abort(); /* it would have been faulted in */
        memcpy((char *)into + done, parts[i].iov_base, parts[i].iov_len);
    }
    return (long)bytes;
}

static void read_states(struct source *source, uintptr_t first_page,
                        uint8_t states[SOURCE_WINDOW_PAGES])
{
    (void)source;
    for (size_t i = 0; i < SOURCE_WINDOW_PAGES; i++)
        states[i] = (first_page + i) * PAGE_BYTES - (uintptr_t)memory < present_bytes ? PAGE_OWN
                                                                                      : PAGE_ABSENT;
}

/* In short reads, which cut lines in two. */
static long read_map(struct source *source, char *text, size_t capacity, uint64_t offset)
{
    (void)source, (void)capacity;
    size_t bytes = strnlen(smaps + offset, 37);
    memcpy(text, smaps + offset, bytes);
    return (long)bytes;
}

static bool read_table(struct source *source, void *into, uintptr_t address, size_t bytes)
{
    (void)source;
    return memcpy(into, (const void *)address, bytes);
}

static struct tree_node read_frame(struct source *source, context_id context)
{
    (void)source;
    return nodes[context];
}

static void *resize(void *block, size_t bytes)
{
    if (bytes)
        return realloc(block, bytes);
    free(block);
    return NULL;
}

static struct source source = {read_parts, read_states, read_map,           read_table,
                               read_frame, resize,      .has_pagemap = true};

static void begin_story(size_t present)
{
    source.tables = (struct tables){.block_segments = (uintptr_t)segments,
                                    .block_limit = (uintptr_t)&limit,
                                    .own_range_count = (uintptr_t)&no_ranges};
    limit = 1;
    present_bytes = present;
    memset(memory, 0, sizeof memory);
    snprintf(smaps, sizeof smaps,
             "1000-9000 r-xp 00000000 fe:00 12   /bin/a b\nRss:  20 kB\nVmFlags: rd ex\n"
             "a000-c000 rw-s 00000000 00:05 7   /dev/gpu0\nRss:  8 kB\nVmFlags: rd wr sh\n"
             "%lx-%lx rw-p 00000000 00:00 0 \nRss: %zu kB\nVmFlags: rd wr\n",
             (uintptr_t)memory, (uintptr_t)memory + sizeof memory, present / 1024);
}

static void *add_block(size_t offset, size_t bytes, context_id context)
{
    records[limit] =
        (struct block){limit, (uintptr_t)memory + offset, bytes, bytes, .context = context};
    limit++;
    return memory + offset;
}

static const struct group *measure_all(void)
{
    if (inventory.measure.pages.source)
        inventory_release(&inventory);
    inventory_take(&inventory, &source,
                   &(struct plan){{.kernels = &passes_scalar}, .tolerance = 0.01});
    for (size_t i = 0; i < inventory.sites.count; i++)
        inventory.sites.items[i].wanted = true;
    inventory_read(&inventory);
    return inventory.groups;
}

static void fill_below(uint32_t *values, size_t bytes, uint32_t bound)
{
    for (size_t i = 0; i < bytes / 4; i++)
        values[i] = (uint32_t)(next_random(&seed) % bound);
}

static void test_account(void)
{
    begin_story(7 * MIB);
    fill_below(add_block(0, 2 * MIB, 2), 2 * MIB, 200);
    fill_below((uint32_t *)(memory + 2 * MIB), 5 * MIB, 60000);
    const struct group *groups = measure_all();
    struct accounting sum = inventory.accounting;
    ok(sum.rss_bytes == 7 * MIB + 28 * 1024 && sum.heap_bytes == 2 * MIB &&
           sum.mapped_bytes == 5 * MIB && sum.file_bytes == 20 * 1024 && sum.device_bytes == 8192 &&
           sum.other_bytes == 8192,
       "every page has its part");
    ok(inventory.sites.count == 2 && groups[0].largest->block.kind == BLOCK_UNSEEN &&
           groups[0].total.resident_bytes == 5 * MIB,
       "what no record covers is a site");
    ok(groups[1].figures.guess.width == 4 &&
           groups[1].figures.readings[2].integers.maximum == 199 &&
           groups[1].figures.distinct == 200,
       "a block's values are measured");
    ok(block_last_look(&groups[1].largest->block).promising, "and it is noted as promising");
}

/* Two blocks share a page, and a mapping ends with it. */
static void test_split_heap(void)
{
    begin_story(4 * MIB);
    uintptr_t start = (uintptr_t)memory, split = start + MIB + PAGE_BYTES;
    snprintf(
        smaps, sizeof smaps,
        "%lx-%lx rw-p 0 0:0 0 [heap]\nRss: 1028 kB\n%lx-%lx rw-p 0 0:0 0 [heap]\nRss: 3068 kB\n",
        start, split, split, start + sizeof memory);
    add_block(0, MIB + 64, 2);
    add_block(MIB + 64, 3 * MIB - 64, 3);
    measure_all();
    ok(inventory.accounting.heap_bytes == 4 * MIB && inventory.sites.count == 2,
       "a block may lie in several mappings");
}

static void test_tail(void)
{
    for (int cleared = 0; cleared < 2; cleared++) {
        begin_story(MIB);
        double *values = add_block(0, 4 * MIB, 2);
        records[1].origin = cleared ? BLOCK_ZEROED : BLOCK_RECYCLED;
        for (size_t i = 0; i < MIB / 8 - 100; i++)
            values[i] = 1.5;
        ok(measure_all()->constant.blocks == !cleared,
           cleared ? "the zeros of calloc are values" : "a tail that malloc left is not");
    }
}

static void test_decimals(void)
{
    static const double decimals[][2] = {{9.81, 0.3}, {0.15, 0.6}, {1.2, 4.8}, {1.3, 0.01}};
    for (size_t pair = 0; pair < COUNT_OF(decimals); pair++) {
        begin_story(MIB);
        double *values = add_block(0, MIB, 2);
        for (size_t i = 0; i < MIB / 8; i++)
            values[i] = decimals[pair][next_random(&seed) % 2];
        ok(measure_all()->figures.guess.width == 8, "%g and %g are no pairs of floats",
           decimals[pair][0], decimals[pair][1]);
    }
    float *floats = (float *)memory;
    for (size_t i = 0; i < MIB / 4; i++)
        floats[i] = (float)(next_random(&seed) % 100000) / 7;
    ok(measure_all()->figures.guess.width == 4, "floats are");
}

/* Against the lengths that were written, for slots of any size, phase and filler. */
static void test_slots(void)
{
    size_t right = 0, rounds = 40;
    for (size_t round = 0; round < rounds; round++) {
        size_t size = 100 + next_random(&seed) % 3000, phase = next_random(&seed) % 2 * 24,
               most = 0;
        begin_story(MIB);
        char *bytes = memset(add_block(0, MIB, 2), round % 2 ? 0xff : 0, MIB);
        for (size_t at = phase; at + size <= MIB; at += size) {
            size_t used = 1 + next_random(&seed) % (size / 2);
            for (size_t i = 0; i < used; i++)
                bytes[at + i] = (char)(1 + next_random(&seed) % 254);
            most = used > most ? used : most;
        }
        const struct slots *slots = &measure_all()->slots;
        right +=
            slots_have_room(slots) && slots->size == size && slots->most_used == (most + 7) / 8 * 8;
    }
    ok(right == rounds, "slots and their longest use are found (%zu of %zu)", right, rounds);

    memset(memory + MIB / 2, 7, 4000);
    ok(!slots_have_room(&measure_all()->slots), "one full slot leaves no room");
}

static void test_merging(void)
{
    for (int shares_leaf = 0; shares_leaf < 2; shares_leaf++) {
        begin_story(8 * MIB);
        nodes[2] = (struct tree_node){.parent = TREE_WHOLE_ROOT, .point = 1};
        for (uint32_t i = 0; i < 256; i++) {
            nodes[3 + 2 * i] = (struct tree_node){.parent = 2, .point = 10 + i};
            nodes[4 + 2 * i] =
                (struct tree_node){.parent = 3 + 2 * i, .point = shares_leaf ? 5 : 1000 + i};
            fill_below(add_block(i * 32768, 32768, 4 + 2 * i), 32768, 200);
        }
        measure_all();
        const struct site *site = inventory.sites.items;
        ok(inventory.sites.count == 1 && site->merged && site->read_bytes == 8 * MIB &&
               (shares_leaf ? site->frames.innermost == 1 : site->frames.context == 2),
           "light paths are merged by their %s frames", shares_leaf ? "inner" : "outer");
    }
}

/* Blocks of all sizes, side by side and apart, of which the last are not all in RAM. */
static void test_batches(void)
{
    begin_story(7 * MIB);
    memset(memory, 0x55, present_bytes);
    uint64_t elements = 0, copies = 0;
    const uint32_t *previous = NULL;
    for (size_t at = 0, bytes = 0; at < present_bytes && limit < MOST_BLOCKS;) {
        bool is_copy = previous && next_random(&seed) % 5 == 0 && at + bytes <= present_bytes;
        size_t longest = next_random(&seed) % 4 ? 1000 : 12000;
        bytes = is_copy ? bytes : BLOCK_LARGE_BYTES + next_random(&seed) % longest * 8;
        uint32_t *values = add_block(at, bytes, 2);
        fill_below(values, bytes, 200);
        previous = is_copy ? memcpy(values, previous, bytes) : values;
        copies += is_copy;
        elements += (at + bytes < present_bytes ? bytes : present_bytes - at) / 4;
        at += bytes + (16U << next_random(&seed) % 9);
    }
    const struct group *group = measure_all();
    while (group->largest->block.kind != BLOCK_HEAP)
        group++;
    ok(group->count == limit - 1U && group->figures.readings[2].elements == elements &&
           group->figures.readings[2].integers.maximum == 199 && group->figures.distinct == 200,
       "each of %u blocks is read once, and nothing between them", limit - 1);
    ok(copies && group->copies.blocks == copies, "%lu of them are copies", copies);
}

int main(void)
{
    test_account();
    test_split_heap();
    test_tail();
    test_decimals();
    test_slots();
    test_merging();
    test_batches();
    ok(heap_overhead_bytes(ALLOCATOR_GLIBC, 8) == 24 &&
           heap_overhead_bytes(ALLOCATOR_GLIBC, 25) == 23 &&
           heap_overhead_bytes(ALLOCATOR_JEMALLOC, 8) == 0 &&
           heap_overhead_bytes(ALLOCATOR_JEMALLOC, 129) == 31,
       "headers and rounding");
    inventory_release(&inventory);
    return done_testing();
}
