#include "base/index.h"

#include <sys/mman.h>

#include "base/system.h"

enum { FIRST_BITS = 8 };

/* Returns whether the key is new. */
static bool place(uintptr_t table, uint64_t key, uint64_t value)
{
    struct index_slot *slots = (struct index_slot *)page_floor(table);
    unsigned bits = table % 64;
    size_t at = index_home(key, bits);
    while (slots[at].key && slots[at].key != key)
        at = (at + 1) & (((size_t)1 << bits) - 1);
    bool is_new = !slots[at].key;
    atomic_store_explicit(&slots[at].value, value, memory_order_release);
    atomic_store_explicit(&slots[at].key, key, memory_order_release);
    return is_new;
}

static size_t capacity_of(uintptr_t table)
{
    return table ? (size_t)1 << table % 64 : 0;
}

static bool grow(struct index *index, enum heap_account account)
{
    uintptr_t old = index->table;
    unsigned bits = old ? old % 64 + 1 : FIRST_BITS;
    void *pages = system_map(sizeof(struct index_slot) << bits);
    if (!pages)
        return false;
    uintptr_t table = (uintptr_t)pages + bits;
    const struct index_slot *slots = (const struct index_slot *)page_floor(old);
    for (size_t at = 0; at < capacity_of(old); at++)
        if (slots[at].key)
            place(table, slots[at].key, slots[at].value);
    index->table = table;

    /* Readers may still be in the old table. It stays mapped, and reads as empty. */
    if (old)
        system_call(SYS_madvise, slots, capacity_of(old) * sizeof *slots, MADV_DONTNEED);
    heap_charge(account, (int64_t)((capacity_of(table) - capacity_of(old)) * sizeof *slots));
    return true;
}

bool index_store(struct index *index, enum heap_account account, uint64_t key, uint64_t value)
{
    if (index->count >= capacity_of(index->table) / 4 * 3 && !grow(index, account))
        return false;
    index->count += place(index->table, key, value);
    return true;
}
