#include "examine/walk/repeats.h"

#include <stdio.h>

#include "base/phrase.h"

enum { FIRST_CAPACITY = 8, MOST_CAPACITY = 32768, LEADERS = 512 };
enum { SHOWN_LETTERS = 100, SHOWN_BYTES = 16 };

static struct repeat *place_of(const struct repeats *repeats, uint64_t hash)
{
    size_t i = hash >> 32;
    while (repeats->table[i &= repeats->capacity - 1].count && repeats->table[i].hash != hash)
        i++;
    return &repeats->table[i];
}

static bool is_kept(const struct repeats *repeats, uint64_t hash)
{
    return !(hash & (((uint64_t)1 << repeats->level) - 1));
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
    repeats->used = 0;
    for (size_t i = 0; i < old.capacity; i++) {
        struct repeat *place = &old.table[(first + i) & (old.capacity - 1)], value = *place;
        *place = (struct repeat){0};
        if (value.count && is_kept(repeats, value.hash)) {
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
    if (2 * repeats->used >= repeats->capacity)
        make_room(repeats, pool);
    if (repeats->level)
        vote(repeats, value, count);
    if (!is_kept(repeats, value->hash))
        return;
    struct repeat *place = place_of(repeats, value->hash);
    if (!place->count) {
        repeats->used++;
        assign(place, value, 0);
    }
    place->count += count;
    place->cost = value->cost ? value->cost : place->cost;
}

uint64_t repeats_distinct(const struct repeats *repeats)
{
    uint64_t distinct = (uint64_t)repeats->used << repeats->level;
    return distinct < repeats->count ? distinct : repeats->count;
}

uint64_t repeats_seen(const struct repeats *repeats, uint64_t times)
{
    uint64_t values = 0;
    for (size_t i = 0; i < repeats->capacity; i++)
        values += repeats->table[i].count == times;
    return values << repeats->level;
}

uint64_t repeats_copy_bytes(const struct repeats *repeats)
{
    uint64_t needed = 0;
    for (size_t i = 0; i < repeats->capacity; i++)
        needed += (uint64_t)repeats->table[i].cost << repeats->level;
    return needed < repeats->cost ? repeats->cost - needed : 0;
}

static json_t *json_of_value(const struct repeat *value, struct cache *cache)
{
    char text[SHOWN_LETTERS + sizeof "..."] = "";
    size_t length = value->bytes < SHOWN_LETTERS ? value->bytes : SHOWN_LETTERS;
    const unsigned char *bytes = (const unsigned char *)cache_view(cache, value->address, length);
    size_t letters = 0, end = 0;
    while (letters < length &&
           (bytes[letters] >= ' ' || bytes[letters] == '\n' || bytes[letters] == '\t'))
        letters++;
    for (end = letters; end < length && !bytes[end];)
        end++;
    if (letters && end == length) {
        snprintf(text, sizeof text, "%.*s%s", (int)letters, bytes,
                 letters == SHOWN_LETTERS ? "..." : "");
        return json_string(phrase_format("\"%s\"", text).text);
    }
    for (size_t i = 0; i < length && i < SHOWN_BYTES; i++)
        snprintf(text + 2 * i, sizeof text - 2 * i, "%02x%s", bytes[i],
                 i + 1 < value->bytes ? "..." : "");
    return json_string(text);
}

void repeats_rank(const struct repeats *repeats, struct repeat best[REPEATS_COMMONEST + 1])
{
    size_t leaders = repeats->level ? LEADERS : 0;
    for (size_t i = 0; i < repeats->capacity + leaders; i++) {
        const struct repeat *value =
            i < leaders ? &repeats->leaders[i] : &repeats->table[i - leaders];
        size_t at = REPEATS_COMMONEST;
        if (i < leaders && is_kept(repeats, value->hash))
            continue;
        for (; at && best[at - 1].count < value->count; at--)
            best[at] = best[at - 1];
        best[at] = *value;
    }
}

json_t *repeats_commonest(const struct repeats *repeats, struct cache *cache, double share)
{
    struct repeat best[REPEATS_COMMONEST + 1] = {{0}};
    repeats_rank(repeats, best);
    json_t *list = json_array();
    for (size_t i = 0; i < REPEATS_COMMONEST && (double)best[i].count * share > 1; i++)
        json_array_append_new(list,
                              json_pack("{so sI}", "value", json_of_value(&best[i], cache), "count",
                                        (json_int_t)((double)best[i].count * share)));
    return list;
}
