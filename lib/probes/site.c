/* The table of sites. It grows by chunks, so that no site ever moves. */
#include "probes/site.h"

#include "base/heap.h"

enum { CHUNK_SITES = 1024, MAX_CHUNKS = 1024 };

static struct site *chunks[MAX_CHUNKS];
static _Atomic uint32_t count;

struct site *site_add(void)
{
    uint32_t index = count;
    if (index == MAX_CHUNKS * CHUNK_SITES)
        return NULL;
    struct site **chunk = &chunks[index / CHUNK_SITES];
    if (!*chunk)
        *chunk = heap_allocate(HEAP_PROBES, CHUNK_SITES * sizeof **chunk);
    if (!*chunk)
        return NULL;
    site_at(index)->index = index;
    count = index + 1;
    return site_at(index);
}

uint32_t site_count(void)
{
    return count;
}

struct site *site_at(uint32_t index)
{
    return &chunks[index / CHUNK_SITES][index % CHUNK_SITES];
}
