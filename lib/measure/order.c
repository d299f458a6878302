#include "measure/order.h"

#include <string.h>

enum { DIGITS = 1024 };

struct entry {
    uint64_t key;
    size_t index;
};

/* By radix, on the bits in which keys differ. Returns whichever of the two holds the result. */
static struct entry *sort_entries(struct entry *from, struct entry *to, size_t count)
{
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= from[i].key ^ from->key;
    while (differing) {
        int shift = __builtin_ctzll(differing);
        size_t places[DIGITS + 1] = {0};
        differing &= ~((uint64_t)(DIGITS - 1) << shift);
        for (size_t i = 0; i < count; i++)
            places[(from[i].key >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[places[(from[i].key >> shift) % DIGITS]++] = from[i];
        struct entry *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

static void permute(char *items, size_t count, size_t item_bytes, struct entry *order)
{
    char displaced[ORDER_MOST_ITEM_BYTES];
    for (size_t first = 0; first < count; first++) {
        memcpy(displaced, items + first * item_bytes, item_bytes);
        for (size_t at = first, from; (from = order[at].index) != at; at = from) {
            memcpy(items + at * item_bytes, from == first ? displaced : items + from * item_bytes,
                   item_bytes);
            order[at].index = at;
        }
    }
}

void order_by_key(struct source *source, void *items, size_t count, size_t item_bytes,
                  uint64_t (*key_of)(const void *item))
{
    const char *bytes = items;
    size_t sorted = 1;
    while (sorted < count &&
           key_of(bytes + (sorted - 1) * item_bytes) <= key_of(bytes + sorted * item_bytes))
        sorted++;
    if (sorted >= count)
        return;
    struct entry *entries = source->resize(NULL, 2 * count * sizeof *entries);
    source->out_of_memory |= !entries;
    if (!entries)
        return;
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct entry){key_of(bytes + i * item_bytes), i};
    permute(items, count, item_bytes, sort_entries(entries, entries + count, count));
    source->resize(entries, 0);
}
