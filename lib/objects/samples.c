#include "objects/samples.h"

#include <stdatomic.h>

#include "base/index.h"
#include "objects/shadow.h"
#include "state/settings.h"
#include "state/thread.h"

/*
 * A block is sampled with probability bytes / interval. The interval starts short, so that small
 * programs get enough samples, and doubles as a thread goes on and as the table fills. Python's
 * imports get a long one, since they have deep stacks and no data.
 */
enum {
    FIRST_INTERVAL_BITS = 14,
    IMPORT_INTERVAL_BITS = 17,
    LAST_INTERVAL_BITS = 19,
    SAMPLES_PER_DOUBLING = 2048,
    ROOMY_SAMPLES = 20000,
    BUCKET_BITS = 12,
    BUCKET_SLOTS = 16,
};

/* A search reads its whole bucket, so removal needs no tombstones. */
static _Alignas(64) _Atomic block_id buckets[1 << BUCKET_BITS][BUCKET_SLOTS];
static _Atomic int32_t live_samples, first_blocks_left;

void samples_take_first(int32_t count)
{
    first_blocks_left = count;
}

void samples_take_next(uint32_t count)
{
    if (!this_thread.census_left)
        this_thread.after_census = this_thread.until_sample;
    this_thread.census_left = count;
    this_thread.until_sample = count ? 0 : this_thread.after_census;
}

static uint64_t random_below(uint64_t power_of_two)
{
    this_thread.random = this_thread.random * 6364136223846793005 + 1442695040888963407;
    return (this_thread.random >> 20) & (power_of_two - 1);
}

static uint64_t choose_interval(void)
{
    uint32_t bits = FIRST_INTERVAL_BITS + this_thread.samples_taken / SAMPLES_PER_DOUBLING;
    if (bits >= LAST_INTERVAL_BITS || !settings.scan)
        bits = LAST_INTERVAL_BITS;
    else if (this_thread.is_importing && bits < IMPORT_INTERVAL_BITS)
        bits = IMPORT_INTERVAL_BITS;
    else
        this_thread.samples_taken++;
    int32_t crowding = live_samples - ROOMY_SAMPLES;
    if (crowding > 0)
        bits += (uint32_t)crowding / SAMPLES_PER_DOUBLING;
    return (uint64_t)1 << bits;
}

uint64_t samples_draw(size_t bytes)
{
    uint32_t census_left = this_thread.census_left;
    if (census_left) {
        samples_take_next(census_left - 1);
        return bytes;
    }
    if (settings.deep || (first_blocks_left > 0 && atomic_fetch_sub(&first_blocks_left, 1) > 0)) {
        this_thread.until_sample = 0;
        return bytes;
    }
    /* Each byte must have the same chance, a thread's first ones too. */
    if (!this_thread.sample_interval) {
        static _Atomic uint64_t seeds;
        this_thread.random = (atomic_fetch_add(&seeds, 1) + 1) * GOLDEN_FACTOR;
        this_thread.sample_interval = choose_interval();
        this_thread.until_sample += (int64_t)random_below(this_thread.sample_interval);
        if (this_thread.until_sample >= 0)
            return 0;
    }
    /* The distance varies so as not to fall in step with a loop. */
    uint64_t weight = this_thread.sample_interval, interval = choose_interval();
    this_thread.sample_interval = interval;
    this_thread.until_sample += (int64_t)(interval / 2 + random_below(interval));
    return settings.scan ? weight : 0;
}

/* Where a block's id may be kept: with a record for every block, each granule has a slot. */
struct bucket {
    _Atomic block_id *slots;
    int count;
};

static struct bucket bucket_of(uintptr_t start)
{
    struct shadow_chunk *chunk = settings.deep ? shadow_chunk_at(start) : NULL;
    unsigned bits = (unsigned)shadow_scale.granule_bits;
    _Atomic block_id *ids =
        chunk ? shadow_fill_slot(&chunk->small_ids, sizeof *ids << (CHUNK_BITS - bits)) : NULL;
    return ids ? (struct bucket){ids + address_bits(start, CHUNK_BITS, bits), 1}
               : (struct bucket){buckets[index_home(start, BUCKET_BITS)], BUCKET_SLOTS};
}

block_id samples_add(const struct block *block)
{
    struct block stale;
    block_id id = samples_find(block->start, &stale);
    if (id)
        samples_remove(id, block->start);

    id = blocks_add(block);
    struct bucket bucket = bucket_of(block->start);
    for (int slot = 0; id && slot < bucket.count; slot++) {
        block_id empty = 0;
        if (!bucket.slots[slot] &&
            atomic_compare_exchange_strong(&bucket.slots[slot], &empty, id)) {
            live_samples++;
            return id;
        }
    }
    if (id)
        blocks_remove(id);
    return 0;
}

block_id samples_find(uintptr_t start, struct block *block)
{
    struct bucket bucket = bucket_of(start);
    for (int slot = 0; slot < bucket.count; slot++) {
        block_id id = bucket.slots[slot];
        if (id && blocks_read(id, block) && block->start == start)
            return id;
    }
    return 0;
}

void samples_remove(block_id id, uintptr_t start)
{
    struct bucket bucket = bucket_of(start);
    for (int slot = 0; slot < bucket.count; slot++) {
        block_id expected = id;
        if (bucket.slots[slot] == id &&
            atomic_compare_exchange_strong(&bucket.slots[slot], &expected, 0)) {
            live_samples--;
            blocks_remove(id);
            return;
        }
    }
}
