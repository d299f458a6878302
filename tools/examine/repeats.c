#include "examine/repeats.h"

#include <stdbool.h>
#include <string.h>

enum { FIRST_CAPACITY = 8 };

/* A slot has bits of a hash above the number of its value, from 1. So the table stays in cache. */
static uint32_t tag_of(uint64_t hash)
{
    return (uint32_t)hash & -(uint32_t)REPEATS_MOST_SLOTS;
}

static inline uint32_t *slot_of(const struct repeats *repeats, uint64_t hash)
{
    for (size_t i = hash >> 32;; i++) {
        uint32_t *slot = &repeats->slots[i & (repeats->capacity - 1)];
        if (!*slot ||
            (tag_of(*slot) == tag_of(hash) && repeats_value_in(repeats, *slot)->hash == hash))
            return slot;
    }
}

/* By members: a wider load of what has just been stored would stall, and take most of the time. */
static void assign(struct repeat *place, const volatile struct repeat *value)
{
    *place = (struct repeat){value->hash,  value->count, value->address,
                             value->bytes, value->cost,  value->form};
}

static inline void keep(struct repeats *repeats, uint32_t *slot, const struct repeat *value)
{
    repeats->distinct += repeats_odds_of(repeats, value->bytes);
    *slot = tag_of(value->hash) | (uint32_t)++repeats->used;
    assign(repeats_value_in(repeats, *slot), value);
}

/* The largest table is thinned in place. */
__attribute__((noinline)) static void make_room(struct repeats *repeats, struct pool *pool)
{
    struct repeats old = *repeats;
    if (old.capacity < REPEATS_MOST_SLOTS) {
        size_t capacity = old.capacity ? 8 * old.capacity : FIRST_CAPACITY;
        repeats->capacity = capacity < REPEATS_MOST_SLOTS ? capacity : REPEATS_MOST_SLOTS;
        repeats->slots = pool_allocate(pool, repeats->capacity, sizeof *repeats->slots);
        repeats->values = pool_allocate(pool, repeats->capacity / 2, sizeof *repeats->values);
    } else {
        memset(repeats->slots, 0, repeats->capacity * sizeof *repeats->slots);
        repeats->level++;
    }
    if (repeats->level && !old.level)
        repeats->leaders = pool_allocate(pool, REPEATS_LEADERS, sizeof *repeats->leaders);
    repeats->used = repeats->distinct = 0;
    for (size_t i = 0; i < old.used; i++)
        if (repeats_keeps(repeats, old.values[i].hash, old.values[i].bytes))
            keep(repeats, slot_of(repeats, old.values[i].hash), &old.values[i]);
        else if (old.values[i].count > 1)
            repeats_vote(repeats, old.values[i]);
}

void repeats_place(struct repeats *repeats, struct pool *pool, const struct repeat *value)
{
    while (2 * repeats->used >= repeats->capacity)
        make_room(repeats, pool);
    if (!repeats_keeps(repeats, value->hash, value->bytes)) {
        repeats_vote(repeats, *value);
        return;
    }
    uint32_t *slot = slot_of(repeats, value->hash);
    if (*slot)
        repeats_merge(repeats_value_in(repeats, *slot), value);
    else
        keep(repeats, slot, value);
}

/* What the more thinned of the two keeps, the other has kept too. */
void repeats_absorb(struct repeats *repeats, struct pool *pool, struct repeats other)
{
    if (other.level != repeats->level ? other.level > repeats->level : other.used > repeats->used) {
        struct repeats lesser = *repeats;
        *repeats = other;
        other = lesser;
    }
    repeats->count += other.count;
    repeats->cost += other.cost;
    for (size_t i = 0; other.level && i < REPEATS_LEADERS; i++)
        repeats_vote(repeats, other.leaders[i]);
    for (size_t i = 0; i < other.used; i++)
        repeats_place(repeats, pool, &other.values[i]);
}

uint64_t repeats_distinct(const struct repeats *repeats)
{
    return repeats->distinct < repeats->count ? repeats->distinct : repeats->count;
}

uint64_t repeats_seen(const struct repeats *repeats, uint64_t times)
{
    uint64_t values = 0;
    for (size_t i = 0; i < repeats->used; i++)
        values += repeats->values[i].count == times
                      ? repeats_odds_of(repeats, repeats->values[i].bytes)
                      : 0;
    return values;
}

uint64_t repeats_times(const struct repeats *repeats, uint64_t hash, uint32_t bytes)
{
    bool may_be_kept = repeats->used && repeats_keeps(repeats, hash, bytes);
    uint32_t slot = may_be_kept ? *slot_of(repeats, hash) : 0;
    return slot ? repeats_value_in(repeats, slot)->count : 0;
}

uint64_t repeats_copy_bytes(const struct repeats *repeats)
{
    uint64_t needed = 0;
    for (size_t i = 0; i < repeats->used; i++)
        needed += repeats->values[i].cost * repeats_odds_of(repeats, repeats->values[i].bytes);
    return needed < repeats->cost ? repeats->cost - needed : 0;
}

/* Ties go by the value, and not by the order in which they came. */
static bool comes_before(const struct repeat *a, const struct repeat *b)
{
    return a->count != b->count ? a->count > b->count : a->count && a->hash < b->hash;
}

void repeats_rank(const struct repeats *repeats, struct repeat best[REPEATS_COMMONEST + 1])
{
    size_t leaders = repeats->level ? REPEATS_LEADERS : 0;
    for (size_t i = 0; i < repeats->used + leaders; i++) {
        const struct repeat *value =
            i < leaders ? &repeats->leaders[i] : &repeats->values[i - leaders];
        size_t at = REPEATS_COMMONEST;
        for (; at && comes_before(value, &best[at - 1]); at--)
            best[at] = best[at - 1];
        best[at] = *value;
    }
}
