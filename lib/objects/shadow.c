#include "objects/shadow.h"

#include <string.h>
#include <sys/mman.h>

#include "base/heap.h"
#include "base/system.h"

_Atomic(void *) shadow_regions[1 << (ADDRESS_BITS - REGION_BITS)];

void *shadow_fill_slot(_Atomic(void *) *slot, size_t bytes)
{
    void *present = *slot;
    if (present)
        return present;
    void *pages = system_map(bytes);
    if (!pages)
        return NULL;
    system_call(SYS_madvise, pages, bytes, MADV_NOHUGEPAGE); /* they are sparse */
    if (!atomic_compare_exchange_strong(slot, &present, pages)) {
        system_unmap(pages, bytes);
        return present;
    }
    heap_charge(HEAP_OBJECTS, PAGE_BYTES);
    return pages;
}

struct shadow_region *shadow_make_region(uintptr_t address)
{
    return shadow_fill_slot(&shadow_regions[address_bits(address, ADDRESS_BITS, REGION_BITS)],
                            sizeof(struct shadow_region));
}

struct shadow_chunk *shadow_make_chunk(uintptr_t address)
{
    struct shadow_region *region = shadow_make_region(address);
    if (!region)
        return NULL;
    return shadow_fill_slot(&region->chunks[address_bits(address, REGION_BITS, CHUNK_BITS)],
                            sizeof(struct shadow_chunk));
}

_Atomic uint8_t *shadow_make_granule(uintptr_t address)
{
    struct shadow_chunk *chunk = shadow_make_chunk(address);
    if (!chunk)
        return NULL;
    size_t granule = address_bits(address, CHUNK_BITS, GRANULE_BITS);
    _Atomic bool *written = &chunk->written[granule / PAGE_BYTES];
    if (!*written && !atomic_exchange(written, true))
        heap_charge(HEAP_OBJECTS, PAGE_BYTES);
    return &chunk->granules[granule];
}

void shadow_mark_pools(uintptr_t start, uint64_t bytes, enum pool_use use)
{
    for (uintptr_t at = start >> POOL_BITS << POOL_BITS; at < start + bytes; at += 1 << POOL_BITS) {
        struct shadow_region *region = shadow_region_at(at);
        if (!region && !(region = shadow_make_region(at)))
            return;
        _Atomic uint8_t *pool = &region->pools[address_bits(at, REGION_BITS, POOL_BITS)];
        if (granule_get(pool) < use)
            granule_set(pool, use);
    }
}

void shadow_clear_small(uintptr_t start, uint64_t bytes)
{
    enum { PAGE_COVERS_BITS = 12 + GRANULE_BITS };
    for (uintptr_t at = start, end = start + bytes, next; at < end; at = next) {
        unsigned bits = shadow_chunk_at(at) ? PAGE_COVERS_BITS : CHUNK_BITS;
        next = ((at >> bits) + 1) << bits;
        void *granules = (void *)shadow_granule_at(at);
        if (granules)
            memset(granules, 0, ((next < end ? next : end) - at + 7) >> GRANULE_BITS);
    }
}

uint8_t shadow_find_small(uintptr_t address, struct block *block)
{
    enum { GRANULE_BYTES = 1 << GRANULE_BITS };
    for (uintptr_t back = address % GRANULE_BYTES; back < BLOCK_LARGE_BYTES && back <= address;
         back += GRANULE_BYTES) {
        const _Atomic uint8_t *granule = shadow_granule_at(address - back);
        uint8_t head = granule ? granule_get(granule) : 0;
        if (!(head & HEAD_PRESENT))
            continue;
        size_t bytes = shadow_small_bytes(granule);
        if (back && back >= bytes)
            return 0;
        *block = (struct block){.start = address - back, .bytes = bytes, .kind = BLOCK_HEAP};
        return head;
    }
    return 0;
}
