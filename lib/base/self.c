#include "base/self.h"

#include <sys/mman.h>
#include <sys/single_threaded.h>

#include "base/compiler.h"
#include "base/heap.h"
#include "base/memory.h"
#include "base/proc.h"
#include "base/system.h"
#include "measure/pagemap_scan.h"
#include "measure/pages.h"

static _Atomic bool needs_smaps, has_cloned;
static uint64_t tried_filters;

void self_note_advice(int advice)
{
    if (advice == MADV_RANDOM || advice == MADV_SEQUENTIAL)
        needs_smaps = true;
}

void self_note_clone(void)
{
    has_cloned = true;
}

void self_note_tried_filters(uint64_t count)
{
    tried_filters = count;
}

long self_read(struct source *source, void *into, size_t bytes, const struct iovec *parts,
               size_t count)
{
    (void)source;
    return memory_gather(into, bytes, parts, count);
}

static bool read_pagemap(uintptr_t first_page, uint8_t *states)
{
    uint64_t entries[SOURCE_WINDOW_PAGES] = {0};
    if (proc_read(PROC_PAGEMAP, entries, sizeof entries, first_page * sizeof *entries) < 0)
        return false;
    for (size_t i = 0; i < SOURCE_WINDOW_PAGES; i++)
        states[i] = (uint8_t)page_state_of_entry(entries[i]);
    return true;
}

/* mincore refuses a range with a hole in it, and then has to be asked page by page. */
static void ask_mincore(uintptr_t first_page, uint8_t *states)
{
    uintptr_t start = first_page * PAGE_BYTES;
    bool whole = !system_call(SYS_mincore, start, SOURCE_WINDOW_PAGES * PAGE_BYTES, states);
    for (size_t i = 0; i < SOURCE_WINDOW_PAGES; i++) {
        bool known = whole || !system_call(SYS_mincore, start + i * PAGE_BYTES, 1, &states[i]);
        states[i] = known && states[i] & 1 ? PAGE_SHARED : PAGE_ABSENT;
    }
}

static void read_states(struct source *source, uintptr_t first_page,
                        uint8_t states[SOURCE_WINDOW_PAGES])
{
    if (source->has_pagemap)
        source->has_pagemap = read_pagemap(first_page, states);
    if (!source->has_pagemap)
        ask_mincore(first_page, states);
}

static long read_map(struct source *source, char *text, size_t capacity, uint64_t offset)
{
    (void)source;
    return proc_read(PROC_SMAPS, text, capacity, offset);
}

/* ---- The scanner */

static long read_bare_map(struct source *source, char *text, size_t capacity, uint64_t offset)
{
    (void)source;
    return proc_read(PROC_MAPS, text, capacity, offset);
}

static long scan(uintptr_t start, uintptr_t end, bool has_files, struct page_run *runs)
{
    struct scanned_run found[SCANNER_MOST_RUNS];
    struct pagemap_scan request = {sizeof request,
                                   .start = start,
                                   .end = end,
                                   .runs = found,
                                   .capacity = COUNT_OF(found),
                                   .any_of = SCANNED_PRESENT | SCANNED_SWAPPED,
                                   .told = SCANNED_PRESENT | SCANNED_ZERO_PAGE |
                                           (has_files ? SCANNED_FILE : 0)};
    long count = proc_control(PROC_PAGEMAP, PAGEMAP_SCAN_REQUEST, &request);
    if (count < 0)
        needs_smaps = true;
    for (long i = 0; i < count; i++) {
        uint64_t categories = found[i].categories;
        runs[i] = (struct page_run){found[i].start, found[i].end,
                                    !(categories & SCANNED_PRESENT) ? PAGE_UNKNOWN
                                    : categories == SCANNED_PRESENT ? PAGE_OWN
                                                                    : PAGE_SHARED,
                                    categories & SCANNED_ZERO_PAGE};
    }
    return count;
}

static uint64_t count_rss_bytes(void)
{
    return proc_read_status(PROC_STATUS).rss_bytes;
}

static const struct page_scanner scanner = {read_bare_map, scan, count_rss_bytes};

/* ---- The source */

static bool is_mapped(struct iovec part)
{
    uint8_t states[SOURCE_WINDOW_PAGES];
    uintptr_t first = page_floor((uintptr_t)part.iov_base);
    size_t length = (uintptr_t)part.iov_base + part.iov_len - first;
    return length <= sizeof states * PAGE_BYTES && !system_call(SYS_mincore, first, length, states);
}

static void *resize(void *memory, size_t bytes)
{
    if (bytes)
        return heap_resize(HEAP_SAMPLING, memory, bytes);
    heap_free(HEAP_SAMPLING, memory);
    return NULL;
}

void self_open(struct source *source)
{
    struct proc_status status = proc_read_status(PROC_STATUS);
    /* Filters often allow some ioctls, and kill for others. */
    bool may_scan = !needs_smaps && status.known && status.filters <= tried_filters;
    *source =
        (struct source){.read = self_read,
                        .read_states = read_states,
                        .read_map = read_map,
                        .resize = resize,
                        .scanner = may_scan ? &scanner : NULL,
                        .is_mapped = is_mapped,
                        .is_alone = __libc_single_threaded && status.threads == 1 && !has_cloned,
                        .is_local = true,
                        .has_pagemap = proc_hold(PROC_PAGEMAP)};
}

void self_close(struct source *source)
{
    source->has_pagemap = false;
    proc_release(PROC_PAGEMAP);
}
