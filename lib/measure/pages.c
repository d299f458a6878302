#include "measure/pages.h"

#include <string.h>

#include "base/compiler.h"

/* Documentation/admin-guide/mm/pagemap.rst in Linux. */
enum { EXCLUSIVE_BIT = 56, FILE_BIT = 61, SWAPPED_BIT = 62, PRESENT_BIT = 63 };

enum {
    WINDOW_BYTES = SOURCE_WINDOW_PAGES * PAGE_BYTES,
    RESERVATION_BYTES = 32 << 20,
    LARGE_RESERVATION_BYTES = 1 << 30
};
#define SEARCHED_BYTES ((uint64_t)32 << 30)

enum page_state page_state_of_entry(uint64_t entry)
{
    /* Some kernels call the huge page of zeros exclusive, and a file's. */
    if (entry >> PRESENT_BIT)
        return entry >> EXCLUSIVE_BIT & ~(entry >> FILE_BIT) & 1 ? PAGE_OWN : PAGE_SHARED;
    return entry >> SWAPPED_BIT ? PAGE_UNKNOWN : PAGE_ABSENT;
}

void pages_open(struct pages *pages, struct source *source)
{
    pages->source = source;
    pages->regions = (region_list){0};
    pages->runs = (run_list){0};
    pages->tested = NULL;
    memset(pages->window_numbers, 0, sizeof pages->window_numbers);
}

static const uint8_t *window_of(struct pages *pages, uintptr_t page)
{
    uintptr_t number = page / SOURCE_WINDOW_PAGES;
    size_t slot = number % PAGES_WINDOWS;
    if (pages->window_numbers[slot] != number + 1)
        pages->source->read_states(pages->source, number * SOURCE_WINDOW_PAGES,
                                   pages->states[slot]);
    pages->window_numbers[slot] = number + 1;
    return pages->states[slot];
}

/* Finds where the resident pages of a reservation end, as far as the allowance lasts. */
static void trim(struct pages *pages, struct region *region, uint64_t *allowance_bytes)
{
    bool shared_is_real = pages->source->shares_pages || region->kind != REGION_ANONYMOUS;
    uintptr_t at = region->start;
    uint64_t found = 0;
    for (; at < region->end && found < region->rss_bytes && *allowance_bytes;
         *allowance_bytes -= WINDOW_BYTES) {
        uint64_t bytes = WINDOW_BYTES - at % WINDOW_BYTES;
        bytes = bytes < region->end - at ? bytes : region->end - at;
        struct page_counts counts = pages_count(pages, at, bytes);
        found += counts.bytes[PAGE_OWN] + (shared_is_real ? counts.bytes[PAGE_SHARED] : 0);
        at += bytes;
    }
    region->used_end = at;
    region->rest =
        found < region->rss_bytes || region->uncounted_bytes || pages->source->shares_pages
            ? PAGE_UNKNOWN
            : PAGE_ABSENT;
}

uint64_t pages_read_regions(struct pages *pages)
{
    if (!runs_read(pages->source, &pages->regions, &pages->runs))
        regions_read(pages->source, &pages->regions, UINTPTR_MAX);
    uint64_t rss_bytes = 0, allowance_bytes = SEARCHED_BYTES;
    for (size_t i = 0; i < pages->regions.count; i++) {
        struct region *region = &pages->regions.items[i];
        rss_bytes += region->rss_bytes;
        /* Where shared pages count, what is trimmed off is left unknown, so less is. */
        bool is_plain = !pages->source->shares_pages && region->kind == REGION_ANONYMOUS &&
                        !region->uncounted_bytes && allowance_bytes > region->end - region->start;
        if (region->used_end - region->start >
            (is_plain
                 ? RESERVATION_BYTES + 2 * region->rss_bytes
                 : LARGE_RESERVATION_BYTES + 16 * (region->rss_bytes + region->uncounted_bytes)))
            trim(pages, region, &allowance_bytes);
        if (region->kind == REGION_ANONYMOUS && region->rss_bytes == region->end - region->start &&
            !pages->source->shares_pages) {
            region->used_end = region->start;
            region->rest = PAGE_OWN;
        }
    }
    return rss_bytes;
}

void pages_close(struct pages *pages)
{
    LIST_RELEASE(pages->source, pages->regions);
    LIST_RELEASE(pages->source, pages->runs);
}

/* Lowers *end to where the kernel's list changes its answer. False if it has none. */
static bool is_listed_as(const region_list *regions, uintptr_t address, uintptr_t *end,
                         enum page_state *state)
{
    const struct region *region = regions_from(regions, address);
    *state = PAGE_ABSENT;
    if (region == regions->items + regions->count)
        return true;
    uintptr_t limit = address < region->start      ? region->start
                      : address < region->used_end ? region->used_end
                                                   : region->end;
    *end = limit < *end ? limit : *end;
    *state = address < region->start ? PAGE_ABSENT : region->rest;
    return address < region->start || address >= region->used_end;
}

static enum page_state run_in_region(struct pages *pages, uintptr_t address, uintptr_t *end)
{
    if (pages->runs.count)
        return runs_state_at(&pages->runs, &pages->last_run, address, end);
    enum page_state listed;
    if (pages->regions.count && is_listed_as(&pages->regions, address, end, &listed))
        return listed;
    uintptr_t page = address / PAGE_BYTES;
    const uint8_t *states = window_of(pages, page);
    uint8_t state = states[page % SOURCE_WINDOW_PAGES];
    while (++page * PAGE_BYTES < *end) {
        if (page % SOURCE_WINDOW_PAGES == 0)
            states = window_of(pages, page);
        if (states[page % SOURCE_WINDOW_PAGES] != state)
            *end = page * PAGE_BYTES;
    }
    return state;
}

/* Runs go on across regions, so that a block is cut into the same pieces however it is mapped. */
enum page_state pages_run(struct pages *pages, uintptr_t address, uintptr_t *end)
{
    uintptr_t limit = *end;
    enum page_state state = run_in_region(pages, address, end);
    for (uintptr_t further = limit; *end < limit && run_in_region(pages, *end, &further) == state;
         further = limit)
        *end = further;
    return state;
}

struct page_counts pages_count(struct pages *pages, uintptr_t start, uint64_t bytes)
{
    struct page_counts counts = {0};
    for (uintptr_t at = start, end; at < start + bytes; at = end) {
        end = start + bytes;
        enum page_state state = pages_run(pages, at, &end);
        counts.bytes[state] += end - at;
    }
    return counts;
}

uint64_t pages_present_bytes(struct pages *pages, uintptr_t start, uintptr_t end)
{
    const struct page_scanner *scanner = pages->source->scanner;
    struct page_run runs[SCANNER_MOST_RUNS];
    long count = scanner && start < end ? scanner->scan(start, end, false, runs) : 0;
    uint64_t bytes = 0;
    for (long i = 0; i < count; i++)
        bytes +=
            runs[i].state == PAGE_UNKNOWN || runs[i].is_zero_page ? 0 : runs[i].end - runs[i].start;
    if (scanner && count >= 0 && count < SCANNER_MOST_RUNS)
        return bytes;
    struct page_counts counts = pages_count(pages, start, end - start);
    return counts.bytes[PAGE_OWN] + counts.bytes[PAGE_SHARED];
}
