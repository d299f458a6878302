/* Guesses from a sample what a block's elements are, and whether they form records. */
#ifndef REDSPY_VALUES_GUESS_H
#define REDSPY_VALUES_GUESS_H

#include "values/dictionary.h"
#include "values/passes.h"

enum { GUESS_MAX_SAMPLE = 8192, GUESS_MAX_STRIDE = 512 };

enum guess_kind {
    GUESS_BLANK, /* nothing but zeros */
    GUESS_TEXT,
    GUESS_POINTER, /* or records that hold many */
    GUESS_INTEGER,
    GUESS_FLOAT,
};

struct guess {
    enum guess_kind kind;
    size_t width;
};

struct guess_tools {
    const struct passes *kernels;
    struct dictionary *scratch;
    /* What pointers look like here: the executable with its heap, and the mappings. */
    struct address_range {
        uint64_t start, end;
    } addresses[2];
};

#define GUESS_REACH_BYTES ((uint64_t)256 << 30)

/* Mappings are placed downwards from near the libraries. */
static inline struct address_range guess_addresses_near(uint64_t library)
{
    return library > 2 * GUESS_REACH_BYTES
               ? (struct address_range){library - GUESS_REACH_BYTES, library + GUESS_REACH_BYTES}
               : (struct address_range){0};
}

/*
 * The sample is made of parts that start at multiples of 8 bytes in their blocks. `max_width` is
 * the largest of 1, 2, 4 and 8 that divides the blocks' sizes.
 */
struct guess guess_element(const void *sample, size_t bytes, size_t max_width,
                           const struct guess_tools *tools);

/* The size of the records in a contiguous sample, a multiple of 4 from 8 on, or 0 for none. */
size_t guess_stride(const void *sample, size_t bytes, const struct passes *kernels);

/* The value that more than half of the elements have, if there is one; else any. */
int64_t guess_common(const void *sample, size_t count, size_t width);

#endif
