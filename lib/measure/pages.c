#include "measure/pages.h"

#include <string.h>

#include "base/compiler.h"

/* Documentation/admin-guide/mm/pagemap.rst in Linux. */
enum { EXCLUSIVE_BIT = 56, SWAPPED_BIT = 62, PRESENT_BIT = 63 };

enum page_state page_state_of_entry(uint64_t entry)
{
    if (entry >> PRESENT_BIT)
        return entry >> EXCLUSIVE_BIT & 1 ? PAGE_OWN : PAGE_SHARED;
    return entry >> SWAPPED_BIT ? PAGE_UNKNOWN : PAGE_ABSENT;
}

void pages_open(struct pages *pages, struct source *source)
{
    pages->source = source;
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

enum page_state pages_run(struct pages *pages, uintptr_t address, uintptr_t *end)
{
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
