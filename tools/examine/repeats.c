#include "examine/repeats.h"

#include <stdbool.h>

enum { FIRST_CAPACITY = 8, MOST_CAPACITY = 32768, LEADERS = 512, SHORT_BYTES = 64 };

static struct repeat *place_of(const struct repeats *repeats, uint64_t hash)
{
    size_t i = hash >> 32;
    while (repeats->table[i &= repeats->capacity - 1].count && repeats->table[i].hash != hash)
        i++;
    return &repeats->table[i];
}

/* One such value in so many is kept. A long one that was dropped would pass for many copies. */
static uint64_t odds_of(const struct repeats *repeats, uint32_t bytes)
{
    unsigned length = 31 - (unsigned)__builtin_clz(bytes / SHORT_BYTES | 1);
    return (uint64_t)1 << (repeats->level > length ? repeats->level - length : 0);
}

static bool is_kept(const struct repeats *repeats, const struct repeat *value)
{
    return !(value->hash & (odds_of(repeats, value->bytes) - 1));
}

/* By members: a wider load of what has just been stored would stall, and take most of the time. */
static void assign(struct repeat *place, const volatile struct repeat *value, uint64_t count)
{
    *place =
        (struct repeat){value->hash, count, value->address, value->bytes, value->cost, value->form};
}

static void vote(struct repeats *repeats, const struct repeat *value, uint64_t count)
{
    struct repeat *leader = &repeats->leaders[(value->hash >> 48) % LEADERS];
    if (leader->hash == value->hash)
        leader->count += count;
    else if (leader->count > count)
        leader->count -= count;
    else
        assign(leader, value, count);
}

__attribute__((noinline)) static void make_room(struct repeats *repeats, struct pool *pool)
{
    struct repeats old = *repeats;
    size_t first = 0;
    if (old.capacity < MOST_CAPACITY) {
        repeats->capacity = old.capacity ? 8 * old.capacity : FIRST_CAPACITY;
        repeats->table = pool_allocate(pool, repeats->capacity, sizeof *repeats->table);
    } else if (!repeats->level++) {
        repeats->leaders = pool_allocate(pool, LEADERS, sizeof *repeats->leaders);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.table[i].count > 1)
                vote(repeats, &old.table[i], old.table[i].count);
    }
    /* From a gap on, an entry can only move back, so the largest table is thinned in place. */
    while (first < old.capacity && old.table[first].count)
        first++;
    repeats->used = repeats->distinct = 0;
    for (size_t i = 0; i < old.capacity; i++) {
        struct repeat *place = &old.table[(first + i) & (old.capacity - 1)], value = *place;
        *place = (struct repeat){0};
        if (value.count && is_kept(repeats, &value)) {
            repeats->distinct += odds_of(repeats, value.bytes);
            *place_of(repeats, value.hash) = value;
            repeats->used++;
        }
    }
}

void repeats_add(struct repeats *repeats, struct pool *pool, const struct repeat *value)
{
    uint64_t count = value->count + !value->count;
    repeats->count += count;
    repeats->cost += value->cost;
    while (2 * repeats->used >= repeats->capacity)
        make_room(repeats, pool);
    if (repeats->level)
        vote(repeats, value, count);
    if (!is_kept(repeats, value))
        return;
    struct repeat *place = place_of(repeats, value->hash);
    if (!place->count) {
        repeats->used++;
        repeats->distinct += odds_of(repeats, value->bytes);
        assign(place, value, 0);
    }
    place->count += count;
    place->cost = value->cost ? value->cost : place->cost;
}

uint64_t repeats_distinct(const struct repeats *repeats)
{
    return repeats->distinct < repeats->count ? repeats->distinct : repeats->count;
}

uint64_t repeats_seen(const struct repeats *repeats, uint64_t times)
{
    uint64_t values = 0;
    for (size_t i = 0; i < repeats->capacity; i++)
        values += repeats->table[i].count == times ? odds_of(repeats, repeats->table[i].bytes) : 0;
    return values;
}

uint64_t repeats_times(const struct repeats *repeats, uint64_t hash, uint32_t bytes)
{
    return repeats->used && is_kept(repeats, &(struct repeat){hash, .bytes = bytes})
               ? place_of(repeats, hash)->count
               : 0;
}

uint64_t repeats_copy_bytes(const struct repeats *repeats)
{
    uint64_t needed = 0;
    for (size_t i = 0; i < repeats->capacity; i++)
        needed += repeats->table[i].cost * odds_of(repeats, repeats->table[i].bytes);
    return needed < repeats->cost ? repeats->cost - needed : 0;
}

void repeats_rank(const struct repeats *repeats, struct repeat best[REPEATS_COMMONEST + 1])
{
    size_t leaders = repeats->level ? LEADERS : 0;
    for (size_t i = 0; i < repeats->capacity + leaders; i++) {
        const struct repeat *value =
            i < leaders ? &repeats->leaders[i] : &repeats->table[i - leaders];
        size_t at = REPEATS_COMMONEST;
        if (i < leaders && is_kept(repeats, value))
            continue;
        for (; at && best[at - 1].count < value->count; at--)
            best[at] = best[at - 1];
        best[at] = *value;
    }
}
