/* Which pages of a source are in RAM. Answers are remembered until it is opened again. */
#ifndef REDSPY_MEASURE_PAGES_H
#define REDSPY_MEASURE_PAGES_H

#include "measure/runs.h"

enum { PAGES_WINDOWS = 256 };

struct pages {
    struct source *source;
    region_list regions; /* empty until they are read */
    run_list runs;       /* if it has any, no window is needed */
    size_t last_run;
    const struct region *tested;             /* the last that plain_copy.h found readable */
    uintptr_t window_numbers[PAGES_WINDOWS]; /* plus 1 */
    uint8_t states[PAGES_WINDOWS][SOURCE_WINDOW_PAGES];
};

void pages_open(struct pages *pages, struct source *source);

/*
 * Reads the kernel's list of mappings, which spares asking about reservations and keeps readers off
 * devices. Returns the RSS. Once at most, and it must then be closed.
 */
uint64_t pages_read_regions(struct pages *pages);
void pages_close(struct pages *pages);

/* The state at `address`. Lowers *end to where it changes. */
enum page_state pages_run(struct pages *pages, uintptr_t address, uintptr_t *end);

struct page_counts {
    uint64_t bytes[PAGE_UNKNOWN + 1];
};

struct page_counts pages_count(struct pages *pages, uintptr_t start, uint64_t bytes);

/* Of whole pages, before the regions are read. */
uint64_t pages_present_bytes(struct pages *pages, uintptr_t start, uintptr_t end);

static inline bool page_is_present(enum page_state state)
{
    return state == PAGE_OWN || state == PAGE_SHARED;
}

/* For sources: the state of a page by its entry in /proc/PID/pagemap. */
enum page_state page_state_of_entry(uint64_t entry);

#endif
