/*
 * Tables that mirror the address space, mapped as it is used. Lock-free.
 *
 *   granules    a byte for each 8 bytes: where small blocks start, and their sizes
 *   cells       a block id for each 2 KiB: the large block or mapping that starts there
 *   wide cells  the same for each 1 MiB, for those of 1 MiB and more
 *   vast cells  and for each 1 GiB, so that a search for a holder never has far to go
 *
 * A small block's first granule is its head, the only kind of byte with the top bit set. Sizes
 * that do not fit the head follow it in two 7-bit digits: such a block has granules to spare.
 */
#ifndef REDSPY_OBJECTS_SHADOW_H
#define REDSPY_OBJECTS_SHADOW_H

#include <stdatomic.h>

#include "objects/blocks.h"

enum {
    GRANULE_BITS = 3,
    CELL_BITS = 11,
    WIDE_CELL_BITS = 20,
    VAST_CELL_BITS = 30,
    CHUNK_BITS = 24,
    REGION_BITS = 36,
    ADDRESS_BITS = 47,
    GRANULES_PER_CHUNK = 1 << (CHUNK_BITS - GRANULE_BITS),

    HEAD_PRESENT = 0x80,
    HEAD_SAMPLED = 0x40, /* the block also has a record, in samples.h */
    HEAD_SIZE = 0x3f,    /* all ones: the size follows */
};

struct shadow_chunk {
    /* Which pages of `granules` are in use. The others are never read, so they cost nothing. */
    _Atomic bool written[PAGE_BYTES];
    _Atomic uint8_t granules[GRANULES_PER_CHUNK + PAGE_BYTES]; /* a size may overhang the end */
    _Atomic block_id cells[1 << (CHUNK_BITS - CELL_BITS)];
};

struct shadow_region {
    _Atomic(void *) chunks[1 << (REGION_BITS - CHUNK_BITS)];
    _Atomic block_id wide_cells[1 << (REGION_BITS - WIDE_CELL_BITS)];
    _Atomic block_id vast_cells[1 << (REGION_BITS - VAST_CELL_BITS)];
};

extern HIDDEN _Atomic(void *) shadow_regions[1 << (ADDRESS_BITS - REGION_BITS)];

/* The bits of an address from `low` up to, and without, `high`. */
ALWAYS_INLINE size_t address_bits(uintptr_t address, unsigned high, unsigned low)
{
    return (address & (((uintptr_t)1 << high) - 1)) >> low;
}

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

/* Forgets whatever small blocks were in a range: any there were freed behind our back. */
void shadow_clear_small(uintptr_t start, uint64_t bytes);

/* Finds the small block that holds an address, and sets its start and size. Returns its head. */
uint8_t shadow_find_small(uintptr_t address, struct block *block);

/* Maps zeroed pages for a slot, unless another thread does so first. Returns what it holds. */
void *shadow_fill_slot(_Atomic(void *) *slot, size_t bytes);

#endif
