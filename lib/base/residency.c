#include "base/residency.h"

#include <string.h>

#include "base/proc.h"
#include "base/system.h"

/* Documentation/admin-guide/mm/pagemap.rst in Linux. */
enum { EXCLUSIVE_BIT = 56, SWAPPED_BIT = 62, PRESENT_BIT = 63 };

bool residency_open(struct residency *residency)
{
    memset(residency->window_numbers, 0, sizeof residency->window_numbers);
    residency->has_pagemap = proc_hold(PROC_PAGEMAP);
    return residency->has_pagemap;
}

void residency_close(struct residency *residency)
{
    residency->has_pagemap = false;
    proc_release(PROC_PAGEMAP);
}

static bool read_pagemap(uintptr_t first_page, uint8_t *states)
{
    uint64_t entries[RESIDENCY_WINDOW_PAGES] = {0};
    if (proc_read(PROC_PAGEMAP, entries, sizeof entries, first_page * sizeof *entries) < 0)
        return false;
    for (size_t i = 0; i < RESIDENCY_WINDOW_PAGES; i++)
        if (entries[i] >> PRESENT_BIT)
            states[i] = entries[i] >> EXCLUSIVE_BIT & 1 ? PAGE_OWN : PAGE_SHARED;
        else
            states[i] = entries[i] >> SWAPPED_BIT ? PAGE_SWAPPED : PAGE_ABSENT;
    return true;
}

/* mincore refuses a range with a hole in it, and then has to be asked page by page. */
static void ask_mincore(uintptr_t first_page, uint8_t *states)
{
    uintptr_t start = first_page * PAGE_BYTES;
    bool whole = !system_call(SYS_mincore, start, RESIDENCY_WINDOW_PAGES * PAGE_BYTES, states);
    for (size_t i = 0; i < RESIDENCY_WINDOW_PAGES; i++) {
        bool known = whole || !system_call(SYS_mincore, start + i * PAGE_BYTES, 1, &states[i]);
        states[i] = known && states[i] & 1 ? PAGE_SHARED : PAGE_ABSENT;
    }
}

static const uint8_t *window_of(struct residency *residency, uintptr_t page)
{
    uintptr_t number = page / RESIDENCY_WINDOW_PAGES;
    size_t slot = number % RESIDENCY_WINDOWS;
    uint8_t *states = residency->states[slot];
    if (residency->window_numbers[slot] == number + 1)
        return states;
    residency->window_numbers[slot] = number + 1;
    if (residency->has_pagemap)
        residency->has_pagemap = read_pagemap(number * RESIDENCY_WINDOW_PAGES, states);
    if (!residency->has_pagemap)
        ask_mincore(number * RESIDENCY_WINDOW_PAGES, states);
    return states;
}

enum page_state residency_run(struct residency *residency, uintptr_t address, uintptr_t *end)
{
    uintptr_t page = address / PAGE_BYTES;
    const uint8_t *states = window_of(residency, page);
    uint8_t state = states[page % RESIDENCY_WINDOW_PAGES];
    while (++page * PAGE_BYTES < *end) {
        if (page % RESIDENCY_WINDOW_PAGES == 0)
            states = window_of(residency, page);
        if (states[page % RESIDENCY_WINDOW_PAGES] != state)
            *end = page * PAGE_BYTES;
    }
    return state;
}
