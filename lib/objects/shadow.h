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

extern HIDDEN _Atomic(void *) shadow_regions[1 << (ADDRESS_BITS - REGION_BITS)];
extern HIDDEN struct shadow_scale {
    uint64_t granule_bits, row_bytes;
} shadow_scale;

/* For each place in a region, the first chunk that any region has had there. */
extern HIDDEN struct shadow_chunk *_Atomic shadow_guesses[1 << (REGION_BITS - CHUNK_BITS)];

/* For each size, its head and where its digits go. All from the last on are alike. */
enum { SHADOW_LAST_FORM = 2 << SIZE_DIGIT_BITS };
extern HIDDEN struct shadow_forms {
    uint8_t heads[SHADOW_LAST_FORM + 1];
    uint8_t low_digits[SHADOW_LAST_FORM + 1], high_digits[SHADOW_LAST_FORM + 1];
} shadow_forms;

/* Before the first block. With glibc's malloc, none can start within 32 bytes of another. */
void shadow_start(bool is_of_glibc);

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

/* The row is known last, so it is added last. */
ALWAYS_INLINE _Atomic uint8_t *shadow_granule_in(struct shadow_chunk *chunk, size_t row,
                                                 uintptr_t address)
{
    _Atomic uint8_t *first =
        &chunk->rows[address_bits(address, LINE_BITS, 0) >> shadow_scale.granule_bits];
    __asm__("" : "+r"(first));
    _Atomic uint8_t *granule = first + row;
    if (!granule)
        __builtin_unreachable();
    return granule;
}

ALWAYS_INLINE _Atomic uint8_t *shadow_granule_of(struct shadow_chunk *chunk, uintptr_t address)
{
    size_t row = atomic_load_explicit(&chunk->lines[address_bits(address, CHUNK_BITS, LINE_BITS)],
                                      memory_order_relaxed);
    return likely(row) ? shadow_granule_in(chunk, row, address) : NULL;
}

/*
 * The address's granule, or NULL if no small block has ever started in its line. The host may stall
 * until a store's address is known, so a guess at the chunk takes a load out of that wait.
 */
ALWAYS_INLINE _Atomic uint8_t *shadow_granule_at(uintptr_t address)
{
    struct shadow_chunk *chunk = atomic_load_explicit(
        &shadow_guesses[address_bits(address, REGION_BITS, CHUNK_BITS)], memory_order_acquire);
    if (unlikely(!chunk))
        return NULL;
    if (unlikely(atomic_load_explicit(&chunk->number, memory_order_relaxed) !=
                 address >> CHUNK_BITS) &&
        !(chunk = shadow_chunk_at(address)))
        return NULL;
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
    size_t size = bytes < SHADOW_LAST_FORM ? bytes : SHADOW_LAST_FORM;
    granule_set(head + shadow_forms.high_digits[size], bytes >> SIZE_DIGIT_BITS);
    granule_set(head + shadow_forms.low_digits[size], bytes % LEAST_HEAD);
    granule_set(head, shadow_forms.heads[size] | (start >> 3 & HEAD_ODD) | flags);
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
