/* The object index from several threads at once, on made-up addresses, while another reads it. */
#include <pthread.h>

#include "objects/cells.h"
#include "objects/samples.h"
#include "objects/shadow.h"
#include "objects/tracking.h"
#include "unit/tap.h"

enum { THREADS = 4, PLACES = 256, STEPS = 6000, PLACE_BYTES = 3 << 20 };

/*
 * As an allocator would, a place passes from thread to thread: 0 free, 1 taken, or a block's size.
 */
static _Atomic uint64_t places[PLACES];
static _Atomic int mistakes, finished;

static uintptr_t start_of(size_t place)
{
    return 0x100000000000 + place * PLACE_BYTES + place * 8;
}

static void note(uintptr_t start, uint64_t bytes)
{
    struct block block = {.start = start, .bytes = bytes, .weight = bytes};
    if (bytes >= BLOCK_LARGE_BYTES) {
        mistakes += !cells_add(&block);
        return;
    }
    bool sampled = bytes % 2 && samples_add(&block);
    shadow_mark_small(shadow_make_granule(start), start, bytes, sampled ? HEAD_SAMPLED : 0);
}

static void check_and_forget(uintptr_t start, uint64_t bytes, uint64_t *seed)
{
    struct block block;
    uintptr_t inside = start + next_random(seed) % bytes;
    mistakes +=
        !tracking_find_holder(inside, &block) || block.start != start || block.bytes != bytes;
    mistakes += tracking_find_holder(start + bytes, &block);
    if (!tracking_forget_quickly(start))
        tracking_forget(tracking_find_start(start, &block), &block);
    mistakes += tracking_find_holder(inside, &block);
}

static void *churn(void *seed)
{
    static const uint64_t limits[] = {70, 4200, 100000, 2 << 20};
    for (int step = 0; step < STEPS; step++) {
        size_t place = next_random(seed) % PLACES;
        uint64_t bytes = atomic_exchange(&places[place], 1);
        if (bytes == 1)
            continue;
        if (bytes)
            check_and_forget(start_of(place), bytes, seed);
        bytes = bytes ? 0 : 2 + next_random(seed) % limits[next_random(seed) % 4];
        if (bytes)
            note(start_of(place), bytes);
        places[place] = bytes;
    }
    finished++;
    return NULL;
}

static size_t read_all_records(bool *all_whole)
{
    size_t live = 0;
    struct block block;
    for (block_id id = 1; id < blocks_limit(); id++)
        if (blocks_read(id, &block)) {
            live++;
            *all_whole &= block.weight == block.bytes && block.start >= start_of(0);
        }
    return live;
}

int main(void)
{
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS];
    shadow_start(false);
    for (size_t i = 0; i < THREADS; i++) {
        seeds[i] = i;
        pthread_create(&threads[i], NULL, churn, &seeds[i]);
    }
    bool all_whole = true;
    while (finished < THREADS)
        read_all_records(&all_whole);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    size_t expected = 0;
    for (size_t place = 0; place < PLACES; place++)
        expected += places[place] >= BLOCK_LARGE_BYTES || places[place] % 2;
    ok(mistakes == 0, "interior pointers resolve exactly while their block lives");
    ok(read_all_records(&all_whole) == expected, "the %zu records left are the live blocks'",
       expected);
    ok(all_whole, "a reader never sees half a record");
    struct block holder;
    uintptr_t beyond = start_of(PLACES);
    note(beyond + 50000, 2000); /* and never forgotten */
    note(beyond, 100000);
    ok(tracking_find_holder(beyond + 50010, &holder) && holder.start == beyond,
       "a stale small block does not hide the large one that has come in its place");
    ok(blocks_limit() <= PLACES + THREADS + 2, "records are reused");
    return done_testing();
}
