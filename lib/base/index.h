/*
 * A growing hash table from one non-zero word to another, free when zeroed. Readers take no lock
 * and may run anywhere. Writers run in a session and exclude each other.
 */
#ifndef REDSPY_BASE_INDEX_H
#define REDSPY_BASE_INDEX_H

#include <stdatomic.h>

#include "base/compiler.h"
#include "base/heap.h"

struct index_slot {
    _Atomic uint64_t key, value;
};

struct index {
    /* The address of page-aligned slots, plus log2 of their number: readers get both at once. */
    _Atomic uintptr_t table;
    size_t count;
};

ALWAYS_INLINE size_t index_home(uint64_t key, unsigned bits)
{
    return (size_t)((key ^ key >> 29) * GOLDEN_FACTOR >> (64 - bits));
}

/* The value, or 0. While the table grows a reader may miss: ask again under the writers' lock. */
ALWAYS_INLINE uint64_t index_find(const struct index *index, uint64_t key)
{
    uintptr_t table = atomic_load_explicit(&index->table, memory_order_acquire);
    if (unlikely(!table))
        return 0;
    const struct index_slot *slots = (const struct index_slot *)page_floor(table);
    unsigned bits = table % 64;
    for (size_t at = index_home(key, bits);; at = (at + 1) & (((size_t)1 << bits) - 1)) {
        uint64_t found = atomic_load_explicit(&slots[at].key, memory_order_acquire);
        if (likely(found == key))
            return atomic_load_explicit(&slots[at].value, memory_order_acquire);
        if (!found)
            return 0;
    }
}

/* Adds the key or replaces its value. False if memory ran out. */
bool index_store(struct index *index, enum heap_account account, uint64_t key, uint64_t value);

#endif
