/*
 * Tables that mirror the address space, mapped as it is used. Lock-free.
 *
 *   granules    a byte for each 8 bytes: where small blocks start, and their sizes
 *   cells       a block id for each 2 KiB: the large block or mapping that starts there
 *   wide cells  the same for each 1 MiB, for those of 1 MiB and more
 *   vast cells  and for each 1 GiB, so that a search for a holder never has far to go
 *   pools       a byte for each 128 KiB: whether its pages are the allocator's
 *
 * A small block's first granule is its head, the only kind of byte with the top bit set. Sizes
 * that do not fit the head follow it in two 7-bit digits: such a block has granules to spare.
 */
#ifndef REDSPY_OBJECTS_SHADOW_H
#define REDSPY_OBJECTS_SHADOW_H

#include <stdatomic.h>

#include "objects/blocks.h"

extern HIDDEN _Atomic(void *) shadow_regions[1 << (ADDRESS_BITS - REGION_BITS)];

ALWAYS_INLINE struct shadow_region *shadow_region_at(uintptr_t address)
{
    return atomic_load_explicit(&shadow_regions[address_bits(address, ADDRESS_BITS, REGION_BITS)],
                                memory_order_acquire);
}

ALWAYS_INLINE struct shadow_chunk *shadow_chunk_at(uintptr_t address)
{
    struct shadow_region *region = shadow_region_at(address);
    if (unlikely(!region))
        return NULL;
    return atomic_load_explicit(&region->chunks[address_bits(address, REGION_BITS, CHUNK_BITS)],
                                memory_order_acquire);
}

/* The address's granule, or NULL if no small block has ever started near it. */
ALWAYS_INLINE _Atomic uint8_t *shadow_granule_at(uintptr_t address)
{
    struct shadow_chunk *chunk = shadow_chunk_at(address);
    size_t granule = address_bits(address, CHUNK_BITS, GRANULE_BITS);
    if (unlikely(!chunk || !atomic_load_explicit(&chunk->written[granule / PAGE_BYTES],
                                                 memory_order_relaxed)))
        return NULL;
    return &chunk->granules[granule];
}

ALWAYS_INLINE uint8_t granule_get(const _Atomic uint8_t *granule)
{
    return atomic_load_explicit(granule, memory_order_relaxed);
}

ALWAYS_INLINE void granule_set(_Atomic uint8_t *granule, size_t value)
{
    atomic_store_explicit(granule, (uint8_t)value, memory_order_relaxed);
}

ALWAYS_INLINE void shadow_mark_small(_Atomic uint8_t *head, size_t bytes, unsigned flags)
{
    if (bytes >= HEAD_SIZE) {
        granule_set(head + 1, bytes & 0x7f);
        granule_set(head + 2, bytes >> 7);
        bytes = HEAD_SIZE;
    }
    granule_set(head, HEAD_PRESENT | flags | bytes);
}

ALWAYS_INLINE size_t shadow_small_bytes(const _Atomic uint8_t *head)
{
    size_t bytes = granule_get(head) & HEAD_SIZE;
    return bytes < HEAD_SIZE ? bytes : granule_get(head + 1) | (size_t)granule_get(head + 2) << 7;
}

/* These map what is missing. NULL if memory ran out. */
struct shadow_region *shadow_make_region(uintptr_t address);
struct shadow_chunk *shadow_make_chunk(uintptr_t address);
_Atomic uint8_t *shadow_make_granule(uintptr_t address);

/* Raises the use of the pools that a range touches. If memory runs out, they stay as they were. */
void shadow_mark_pools(uintptr_t start, uint64_t bytes, enum pool_use use);

/* Forgets whatever small blocks were in a range: any there were freed behind our back. */
void shadow_clear_small(uintptr_t start, uint64_t bytes);

/* Finds the small block that holds an address, and sets its start and size. Returns its head. */
uint8_t shadow_find_small(uintptr_t address, struct block *block);

/* Maps zeroed pages for a slot, unless another thread does so first. Returns what it holds. */
void *shadow_fill_slot(_Atomic(void *) *slot, size_t bytes);

#endif
