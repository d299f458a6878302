/* Counts each distinct value of an array, and gives up once there are too many to be of use. */
#ifndef REDSPY_VALUES_DICTIONARY_H
#define REDSPY_VALUES_DICTIONARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DICTIONARY_MAX_VALUES = 4096 };

struct value_count {
    uint64_t bits; /* zero-extended */
    uint64_t count;
};

struct dictionary {
    size_t width, limit;
    size_t distinct; /* limit + 1 once it has given up */
    unsigned slot_bits;
    struct value_count slots[4 * DICTIONARY_MAX_VALUES];
};

/* Takes time in proportion to `limit`, which is at most DICTIONARY_MAX_VALUES. */
void dictionary_begin(struct dictionary *dictionary, size_t width, size_t limit);

void dictionary_add(struct dictionary *dictionary, const void *piece, size_t count);

/* The same, and quicker if the elements, read as signed, are known to lie in a short range. */
void dictionary_add_within(struct dictionary *dictionary, const void *piece, size_t count,
                           int64_t minimum, int64_t maximum);

static inline bool dictionary_is_complete(const struct dictionary *dictionary)
{
    return dictionary->distinct <= dictionary->limit;
}

/* Stores up to `wanted` values, most frequent first and then by bits, and returns how many. */
size_t dictionary_top(const struct dictionary *dictionary, struct value_count *top, size_t wanted);

#endif
