/*
 * Tables that mirror the address space, mapped as it is used. Lock-free.
 *
 *   lines       a row of granules for each 1 KiB in which small blocks start: measure/granules.h
 *   cells       a block id for each 2 KiB: the large block or mapping that starts there
 *   wide cells  the same for each 1 MiB, for those of 1 MiB and more
 *   vast cells  and for each 1 GiB, so that a search for a holder never has far to go
 *   pools       a byte for each 128 KiB: whether its pages are the allocator's
 */
#ifndef REDSPY_OBJECTS_SHADOW_H
#define REDSPY_OBJECTS_SHADOW_H

#include <stdatomic.h>

#include "objects/blocks.h"
#include "state/thread.h"

extern HIDDEN _Atomic(void *) shadow_regions[1 << (ADDRESS_BITS - REGION_BITS)];
extern HIDDEN struct shadow_scale {
    uint32_t granule_bits, row_bytes;
} shadow_scale;

/* Before the first block, if none can start within 32 bytes of another. */
void shadow_widen_granules(void);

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

ALWAYS_INLINE _Atomic uint8_t *shadow_granule_in(struct shadow_chunk *chunk, size_t row,
                                                 uintptr_t address)
{
    return &chunk->rows[row * shadow_scale.row_bytes +
                        (address_bits(address, LINE_BITS, 0) >> shadow_scale.granule_bits)];
}

ALWAYS_INLINE _Atomic uint8_t *shadow_granule_of(struct shadow_chunk *chunk, uintptr_t address)
{
    size_t row = atomic_load_explicit(&chunk->lines[address_bits(address, CHUNK_BITS, LINE_BITS)],
                                      memory_order_relaxed);
    return likely(row) ? shadow_granule_in(chunk, row, address) : NULL;
}

/*
 * The address's granule, or NULL if no small block has ever started in its line. The host may stall
 * until a store's address is known, so a guess at the chunk takes two loads out of that wait.
 */
ALWAYS_INLINE _Atomic uint8_t *shadow_granule_at(uintptr_t address)
{
    enum { NUMBER_BITS = ADDRESS_BITS - CHUNK_BITS + 1 }; /* both in one word, for signals' sake */
    uint64_t last = this_thread.last_chunk, number = (address >> CHUNK_BITS) + 1;
    if (likely(last % (1 << NUMBER_BITS) == number))
        return shadow_granule_of((struct shadow_chunk *)((last >> NUMBER_BITS) * PAGE_BYTES),
                                 address);
    struct shadow_chunk *chunk = shadow_chunk_at(address);
    if (unlikely(!chunk))
        return NULL;
    this_thread.last_chunk = (uintptr_t)chunk / PAGE_BYTES << NUMBER_BITS |
                             (address_bits(address, ADDRESS_BITS, CHUNK_BITS) + 1);
    return shadow_granule_of(chunk, address);
}

ALWAYS_INLINE uint8_t granule_get(const _Atomic uint8_t *granule)
{
    return atomic_load_explicit(granule, memory_order_relaxed);
}

ALWAYS_INLINE void granule_set(_Atomic uint8_t *granule, size_t value)
{
    atomic_store_explicit(granule, (uint8_t)value, memory_order_relaxed);
}

/* Without a branch, as sizes vary: a digit that is not needed goes where the next store does. */
ALWAYS_INLINE void shadow_mark_small(_Atomic uint8_t *head, uintptr_t start, size_t bytes,
                                     unsigned flags)
{
    granule_set(head + head_digits(bytes), bytes >> SIZE_DIGIT_BITS);
    granule_set(head + (bytes > HEAD_MOST_BYTES), bytes % LEAST_HEAD);
    granule_set(head, head_of(start, bytes) | flags);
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
