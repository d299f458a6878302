/*
 * A stack may have guard pages anywhere, so no word is read that a walk would not read: each only
 * once the frame and all the words before it have matched, and the trail is known not to be torn.
 */
#include "context/trail.h"

#include "base/index.h"
#include "context/memo.h"
#include "context/python.h"
#include "state/thread.h"
#include "values/mixer.h"

enum { KEPT_BITS = 6 };

static _Alignas(64) struct kept {
    _Atomic uint64_t edition; /* odd while it is written */
    _Atomic uintptr_t ip, sp;
    _Atomic uint32_t count;
    _Atomic context_id context;               /* 0 if that depends on Python's frames */
    _Atomic uint64_t words[TRAIL_MOST_WORDS]; /* each a place above its value */
} kept[1 << KEPT_BITS];

#define LOAD(member) atomic_load_explicit(&(member), memory_order_acquire)
#define STORE(member, value) atomic_store_explicit(&(member), value, memory_order_release)

static uint64_t key_of(const struct machine_frame *frame)
{
    return frame->ip * GOLDEN_FACTOR + frame->sp;
}

/* As a trail has it; 0 if it cannot be on one, or is not in the tested part of the thread's stack.
 */
ALWAYS_INLINE uint64_t word_at(const struct machine_frame *frame, uint64_t place)
{
    uintptr_t address = frame->sp + place * sizeof address, value = frame->bp;
    if (place != TRAIL_FIRST_BP) {
        if (address < this_thread.stack_low || address >= this_thread.stack_high)
            return 0;
        value = *(const uintptr_t *)address;
    }
    return value >> TRAIL_VALUE_BITS ? 0 : place << TRAIL_VALUE_BITS | value;
}

void trail_keep(const struct trail *trail, const struct machine_frame *frame, context_id context)
{
    uint64_t hash = key_of(frame);
    struct kept *slot = &kept[index_home(hash, KEPT_BITS)];
    uint64_t edition = slot->edition;
    if (trail->count > TRAIL_MOST_WORDS || frame->sp % sizeof frame->sp || edition % 2 ||
        !atomic_compare_exchange_strong(&slot->edition, &edition, edition + 1))
        return;
    bool is_whole = true;
    for (size_t i = 0; i < trail->count; i++) {
        uint64_t word = word_at(frame, trail->places[i]);
        STORE(slot->words[i], word);
        hash = mixer_chain(hash, word);
        is_whole &= word != 0;
    }
    STORE(slot->ip, is_whole ? frame->ip : 0);
    STORE(slot->sp, frame->sp);
    STORE(slot->count, (uint32_t)trail->count);
    STORE(slot->context, trail->has_python ? 0 : context);
    STORE(slot->edition, edition + 2);
    uint64_t of_python = is_whole && trail->has_python ? python_hash_frames() : 0;
    if (of_python)
        memo_add(mixer_chain(hash, of_python), context);
}

context_id trail_recall(const struct machine_frame *frame)
{
    uint64_t hash = key_of(frame);
    struct kept *slot = &kept[index_home(hash, KEPT_BITS)];
    uint64_t edition = LOAD(slot->edition);
    if (edition % 2 || LOAD(slot->ip) != frame->ip || LOAD(slot->sp) != frame->sp)
        return 0;
    context_id context = LOAD(slot->context);
    for (size_t i = 0, count = LOAD(slot->count); i < count; i++) {
        uint64_t word = LOAD(slot->words[i]);
        if (LOAD(slot->edition) != edition || word_at(frame, word >> TRAIL_VALUE_BITS) != word)
            return 0;
        hash = mixer_chain(hash, word);
    }
    if (LOAD(slot->edition) != edition)
        return 0;
    /* No trail passes a signal's frame, so Python's are whole. */
    uint64_t of_python = context ? 0 : python_hash_frames();
    return of_python ? memo_find(mixer_chain(hash, of_python)) : context;
}
