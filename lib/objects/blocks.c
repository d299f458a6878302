#include "objects/blocks.h"

#include <stdatomic.h>
#include <string.h>

#include "base/heap.h"
#include "objects/shadow.h"

enum { SEGMENT_RECORDS = BLOCK_SEGMENT_RECORDS, MAX_SEGMENTS = BLOCK_MAX_SEGMENTS };

/* A record as words. The serial, which is 0 in a free one, tells readers of any change. */
enum {
    WORDS = sizeof(struct block) / sizeof(uint64_t),
    SERIAL = offsetof(struct block, serial) / sizeof(uint64_t),
    NEXT_FREE = offsetof(struct block, start) / sizeof(uint64_t),
    NOTES = offsetof(struct block, notes) / sizeof(uint64_t),
};
_Static_assert(SERIAL == 0 && WORDS % 2 == 0, "as the loops below take it");

struct slot {
    _Atomic uint64_t words[WORDS];
};

static _Atomic(void *) segments[MAX_SEGMENTS];
static _Atomic block_id limit = 1;
static _Atomic uint64_t last_serial;
static uint64_t last_inherited;

/* A stack: an id in the low half, and above it a count of changes against the ABA problem. */
static _Atomic uint64_t free_slots;

static struct slot *slot_of(block_id id)
{
    struct slot *segment = segments[id / SEGMENT_RECORDS];
    return segment ? &segment[id % SEGMENT_RECORDS] : NULL;
}

static uint64_t replace_top(uint64_t top, block_id id)
{
    return ((top >> 32) + 1) << 32 | id;
}

static block_id take_slot(void)
{
    for (uint64_t top = free_slots; (block_id)top;) {
        block_id id = (block_id)top, next = (block_id)slot_of(id)->words[NEXT_FREE];
        if (atomic_compare_exchange_weak(&free_slots, &top, replace_top(top, next)))
            return id;
    }
    block_id id = limit;
    do {
        if (id / SEGMENT_RECORDS == MAX_SEGMENTS ||
            !shadow_fill_slot(&segments[id / SEGMENT_RECORDS],
                              SEGMENT_RECORDS * sizeof(struct slot)))
            return 0;
    } while (!atomic_compare_exchange_weak(&limit, &id, id + 1));
    heap_charge(HEAP_OBJECTS, sizeof(struct slot));
    return id;
}

block_id blocks_add(const struct block *block)
{
    block_id id = take_slot();
    if (!id)
        return 0;
    uint64_t words[WORDS];
    memcpy(words, block, sizeof words);
    struct slot *slot = slot_of(id);
    for (int word = 1; word < WORDS; word++)
        atomic_store_explicit(&slot->words[word], words[word], memory_order_release);
    uint64_t serial = block->serial ? block->serial : atomic_fetch_add(&last_serial, 1) + 1;
    atomic_store_explicit(&slot->words[SERIAL], serial, memory_order_release);
    return id;
}

void blocks_remove(block_id id)
{
    struct slot *slot = slot_of(id);
    atomic_store_explicit(&slot->words[SERIAL], 0, memory_order_release);
    uint64_t top = free_slots;
    do
        atomic_store_explicit(&slot->words[NEXT_FREE], (block_id)top, memory_order_release);
    while (!atomic_compare_exchange_weak(&free_slots, &top, replace_top(top, id)));
}

block_id blocks_limit(void)
{
    return limit;
}

/* The copy is stored in pairs of words, as it will be loaded: a load from two stores stalls. */
bool blocks_read(block_id id, struct block *copy)
{
    const struct slot *slot = id ? slot_of(id) : NULL;
    if (!slot)
        return false;
#pragma GCC unroll 8
    for (size_t word = 0; word < WORDS; word += 2) {
        uint64_t first = slot->words[word];
        uint64_t pair __attribute__((vector_size(16))) = {first, slot->words[word + 1]};
        memcpy((char *)copy + word * sizeof first, &pair, sizeof pair);
    }
    return copy->serial && copy->serial == slot->words[SERIAL];
}

void blocks_set_note(block_id id, uint64_t serial, unsigned note, uint64_t value)
{
    struct slot *slot = slot_of(id);
    if (slot->words[SERIAL] == serial)
        atomic_store_explicit(&slot->words[NOTES + note], value, memory_order_relaxed);
}

void blocks_restart_in_child(void)
{
    last_inherited = last_serial;
}

uint64_t blocks_last_serial(void)
{
    return last_serial;
}

uint64_t blocks_last_inherited(void)
{
    return last_inherited;
}

void blocks_publish(struct tables *tables)
{
    tables->block_segments = (uintptr_t)segments;
    tables->block_limit = (uintptr_t)&limit;
}
