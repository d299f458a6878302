#include "base/self.h"

#include "base/compiler.h"
#include "base/heap.h"
#include "base/memory.h"
#include "base/proc.h"
#include "base/system.h"
#include "measure/pages.h"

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

static void *resize(void *memory, size_t bytes)
{
    if (bytes)
        return heap_resize(HEAP_SAMPLING, memory, bytes);
    heap_free(HEAP_SAMPLING, memory);
    return NULL;
}

void self_open(struct source *source)
{
    *source = (struct source){.read = self_read,
                              .read_states = read_states,
                              .read_map = read_map,
                              .resize = resize,
                              .is_local = true,
                              .has_pagemap = proc_hold(PROC_PAGEMAP)};
}

void self_close(struct source *source)
{
    source->has_pagemap = false;
    proc_release(PROC_PAGEMAP);
}
