#include "context/trail.h"

#include "base/index.h"
#include "state/thread.h"
#include "values/mixer.h"

enum { KEPT_BITS = 7 };

static _Alignas(128) struct kept {
    _Atomic uint16_t count, words[TRAIL_MOST_WORDS];
} kept[1 << KEPT_BITS];

static uint64_t key_of(const struct machine_frame *frame)
{
    return frame->ip * GOLDEN_FACTOR + frame->sp;
}

/* Only the part of the thread's own stack that has been tested is read. */
ALWAYS_INLINE uint64_t hash_along(const uint16_t *words, size_t count,
                                  const struct machine_frame *frame)
{
    uintptr_t sp = frame->sp, high = this_thread.stack_high;
    if (!count || sp % sizeof sp || sp < this_thread.stack_low || sp >= high)
        return 0;
    uint64_t hash = key_of(frame);
    for (size_t i = 0; i < count; i++) {
        size_t word = words[i];
        if (word != TRAIL_FIRST_BP && word >= (high - sp) / sizeof sp)
            return 0;
        uintptr_t value = word == TRAIL_FIRST_BP ? frame->bp : ((const uintptr_t *)sp)[word];
        hash = mixer_chain(hash, value ^ word << 48);
    }
    return hash;
}

uint64_t trail_keep(const struct trail *trail, const struct machine_frame *frame)
{
    struct kept *place = &kept[index_home(key_of(frame), KEPT_BITS)];
    if (trail->count > TRAIL_MOST_WORDS)
        return 0;
    for (size_t i = 0; i < trail->count; i++)
        atomic_store_explicit(&place->words[i], trail->words[i], memory_order_relaxed);
    atomic_store_explicit(&place->count, (uint16_t)trail->count, memory_order_relaxed);
    return hash_along(trail->words, trail->count, frame);
}

uint64_t trail_follow(const struct machine_frame *frame)
{
    struct kept *place = &kept[index_home(key_of(frame), KEPT_BITS)];
    uint16_t words[TRAIL_MOST_WORDS];
    size_t count = atomic_load_explicit(&place->count, memory_order_relaxed);
    for (size_t i = 0; i < count; i++)
        words[i] = atomic_load_explicit(&place->words[i], memory_order_relaxed);
    return hash_along(words, count, frame);
}
