/* Counts each distinct value of an array, and gives up once there are too many to be of use. */
#ifndef REDSPY_VALUES_DICTIONARY_H
#define REDSPY_VALUES_DICTIONARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "values/passes.h"

enum {
    DICTIONARY_MAX_VALUES = 4096,
    DICTIONARY_QUICK_VALUES = 1024, /* for no more, it seeks a hash under which few collide */
    DICTIONARY_LANES = 2,
};

struct value_count {
    uint64_t bits; /* zero-extended */
    uint64_t count;
};

struct dictionary {
    size_t width, limit;
    size_t distinct; /* once it is settled; limit + 1 once it has given up */
    unsigned slot_bits;
    uint64_t factor;
    uint64_t detours,
        patience; /* slots passed on the way to others, and how many it puts up with */
    uint16_t slots[DICTIONARY_MAX_VALUES]; /* of the values, as they turned up */
    /*
     * Values in a short range are counted by their low bits until the dictionary is settled. There
     * are several sets of counters, so that equal neighbours do not wait for each other.
     */
    struct {
        bool is_clear;
        int64_t minimum, maximum;
        size_t elements;
        uint32_t counts[DICTIONARY_MAX_VALUES][DICTIONARY_LANES];
    } pending;
    struct value_count moving[DICTIONARY_QUICK_VALUES];
    /* By slot. The padding keeps a slot's two words in different sets of the cache. */
    uint64_t bits[4 * DICTIONARY_MAX_VALUES + 8], counts[4 * DICTIONARY_MAX_VALUES];
};

/* Takes time in proportion to `limit`, which is at most DICTIONARY_MAX_VALUES. */
void dictionary_begin(struct dictionary *dictionary, size_t width, size_t limit);

/* Leaves it settled. */
void dictionary_add(struct dictionary *dictionary, const void *piece, size_t count);

/* What helps to count a piece quickly. */
struct dictionary_hints {
    const struct passes *kernels;
    int64_t minimum, maximum; /* of all elements so far and the piece's, read as signed */
    uintptr_t upcoming;       /* as many bytes here are prefetched meanwhile, which cannot fault */
};

/* The same, but may leave it unsettled. False if the piece surely brought no new value. */
bool dictionary_add_hinted(struct dictionary *dictionary, const void *piece, size_t count,
                           const struct dictionary_hints *hints);

/* Counts a value that has been added before so many times more. */
void dictionary_add_again(struct dictionary *dictionary, uint64_t bits, uint64_t count);

void dictionary_settle(struct dictionary *dictionary);

/* For an index below `distinct`, in a complete and settled dictionary. */
static inline struct value_count dictionary_value(const struct dictionary *dictionary, size_t index)
{
    size_t slot = dictionary->slots[index];
    return (struct value_count){dictionary->bits[slot], dictionary->counts[slot]};
}

static inline bool dictionary_is_complete(const struct dictionary *dictionary)
{
    return dictionary->distinct <= dictionary->limit;
}

/*
 * Stores up to `wanted` values of such a dictionary, most frequent first and then by bits, and
 * returns how many.
 */
size_t dictionary_top(const struct dictionary *dictionary, struct value_count *top, size_t wanted);

#endif
