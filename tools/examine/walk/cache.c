#include "examine/walk/cache.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/pool.h"

/* A read of a page costs hardly more than one of a word. */
enum { LINE_BYTES = PAGE_BYTES, FEWEST_LINES = 512, MOST_LINES_AHEAD = 16, LINES_AT_LEISURE = 4 };
_Static_assert((int)CACHE_VIEW_BYTES <= LINE_BYTES, "a view lies in two lines");

static uint64_t available_bytes(void)
{
    uint64_t bytes = 0;
    FILE *file = fopen("/proc/meminfo", "re");
    for (char line[128]; file && !bytes && fgets(line, sizeof line, file);)
        if (!strncmp(line, "MemAvailable:", strlen("MemAvailable:")))
            bytes = strtoull(line + strlen("MemAvailable:"), NULL, 10) * 1024;
    if (file)
        fclose(file);
    return bytes;
}

void cache_open(struct cache *cache, const struct examination *examination, uint64_t most_bytes)
{
    uint64_t spare_bytes = available_bytes() / 4;
    pages_open(&cache->pages, examination->source);
    cache->pages.regions = examination->regions;
    cache->runs = examination->runs;
    cache->line_count = FEWEST_LINES;
    while (2 * cache->line_count * LINE_BYTES <= most_bytes &&
           2 * cache->line_count * LINE_BYTES <= spare_bytes)
        cache->line_count *= 2;
    cache->lines = pool_malloc(cache->line_count * LINE_BYTES);
    cache->spare_lines = cache->line_count > FEWEST_LINES ? cache->line_count : 0;
    if (cache->spare_lines)
        pool_make_dense(cache->lines, cache->line_count * LINE_BYTES);
    cache->numbers = pool_malloc(cache->line_count * sizeof *cache->numbers);
    memset(cache->numbers, 0, cache->line_count * sizeof *cache->numbers);
}

void cache_close(struct cache *cache)
{
    free(cache->lines);
    free(cache->numbers);
}

static bool may_read(struct cache *cache, uintptr_t address, uintptr_t *end)
{
    const region_list *regions = &cache->pages.regions;
    const struct region *region = regions_from(regions, address);
    if (region == regions->items + regions->count || region->start >= *end)
        return false;
    uintptr_t edge = region->start > address ? region->start : region->end;
    *end = edge < *end ? edge : *end;
    if (region->start > address || !region->readable || region->kind == REGION_DEVICE)
        return false;
    /* Pages may have come in since the snapshot, those of the library's own stack above all. */
    return page_is_present(runs_state_at(&cache->runs, &cache->last_run, address, end)) ||
           page_is_present(pages_run(&cache->pages, address, end));
}

static void load(struct cache *cache, char *into, uintptr_t start, size_t bytes)
{
    for (uintptr_t at = start, end; at - start < bytes; at = end) {
        end = start + bytes;
        long copied = !(start >> ADDRESS_BITS) && may_read(cache, at, &end)
                          ? source_copy(cache->pages.source, into + (at - start), at, end - at)
                          : 0;
        copied = copied < 0 ? 0 : copied;
        memset(into + (at - start) + copied, 0, end - at - (size_t)copied);
    }
}

/*
 * Blocks that were allocated in a row are often reached in a row, forwards or backwards. So up to
 * half as many lines are read at once as are held already on one side of them.
 */
static size_t lines_to_read(const struct cache *cache, uintptr_t number)
{
    size_t mask = cache->line_count - 1, below = 0, above = 0;
    size_t count = cache->spare_lines ? LINES_AT_LEISURE : 1;
    while (below < 2 * MOST_LINES_AHEAD &&
           cache->numbers[(number - below - 1) & mask] == number - below)
        below++;
    while (above < 2 * MOST_LINES_AHEAD &&
           cache->numbers[(number + above + 1) & mask] == number + above + 2)
        above++;
    while ((4 * count <= below && number % (2 * count) == 0) ||
           (4 * count <= above && (number + 1) % (2 * count) == 0))
        count *= 2;
    return count;
}

static const char *line_of(struct cache *cache, uintptr_t number)
{
    size_t mask = cache->line_count - 1;
    if (cache->numbers[number & mask] != number + 1) {
        size_t count = lines_to_read(cache, number);
        uintptr_t first = number / count * count;
        cache->spare_lines -= count < cache->spare_lines ? count : cache->spare_lines;
        load(cache, cache->lines + (first & mask) * LINE_BYTES, first * LINE_BYTES,
             count * LINE_BYTES);
        for (size_t i = 0; i < count; i++)
            cache->numbers[(first + i) & mask] = first + i + 1;
    }
    return cache->lines + (number & mask) * LINE_BYTES;
}

const char *cache_view(struct cache *cache, uintptr_t address, size_t bytes)
{
    size_t within = address % LINE_BYTES, front = LINE_BYTES - within;
    if (address - cache->window_start < cache->window_bytes &&
        bytes <= cache->window_start + cache->window_bytes - address)
        return cache->window + (address - cache->window_start);
    if (address >= CACHE_SCRATCH && address < CACHE_SCRATCH + CACHE_SCRATCH_BYTES &&
        bytes <= CACHE_SCRATCH + CACHE_SCRATCH_BYTES - address)
        return cache->scratch + (address - CACHE_SCRATCH);
    const char *line = line_of(cache, address / LINE_BYTES);
    if (bytes <= front)
        return line + within;
    memcpy(cache->joined, line + within, front);
    memcpy(cache->joined + front, line_of(cache, address / LINE_BYTES + 1), bytes - front);
    return cache->joined;
}

bool cache_has_values(struct cache *cache, uintptr_t address, uint64_t bytes)
{
    const region_list *regions = &cache->pages.regions;
    const struct region *region = cache->plain;
    uintptr_t end = address + bytes;
    if (address < CACHE_SCRATCH + CACHE_SCRATCH_BYTES ||
        (region && address >= region->start && end <= region->end))
        return true;
    /* A variable in .bss may begin in the last page of its file. */
    for (region = regions_from(regions, address); address < end; address = region++->end) {
        if (region == regions->items + regions->count || region->start > address ||
            !region->readable)
            return false;
        bool is_anonymous = region->kind == REGION_ANONYMOUS || region->kind == REGION_STACK;
        if (is_anonymous && !region->uncounted_bytes) {
            cache->plain = region;
            continue;
        }
        struct page_counts counts =
            pages_count(&cache->pages, address, (end < region->end ? end : region->end) - address);
        if (counts.bytes[PAGE_UNKNOWN] || (!is_anonymous && counts.bytes[PAGE_ABSENT]))
            return false;
    }
    return true;
}

void cache_expect(const struct cache *cache, uintptr_t address)
{
    __builtin_prefetch(cache->numbers + (address / LINE_BYTES & (cache->line_count - 1)));
    __builtin_prefetch(cache->lines + (address & (cache->line_count * LINE_BYTES - 1)));
    __builtin_prefetch(cache->lines + ((address + 32) & (cache->line_count * LINE_BYTES - 1)));
}

void cache_stream(struct cache *cache, uintptr_t address, size_t bytes)
{
    load(cache, cache->window, address, bytes);
    cache->window_start = address;
    cache->window_bytes = bytes;
}
