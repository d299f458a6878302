/*
 * The passes that the scan makes over a piece of memory. Each adds to running figures, so that an
 * array can be fed in pieces. Pieces may have any alignment. Every set gives the same figures.
 */
#ifndef REDSPY_VALUES_PASSES_H
#define REDSPY_VALUES_PASSES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "values/element.h"
#include "values/vectors.h"

/* Elements read as signed integers. Every value here is sign-extended from the element's width. */
struct integer_summary {
    int64_t common, step; /* what to compare with: the caller's; a step of 0 is quicker */
    int64_t previous;     /* the element before the piece */
    int64_t minimum, maximum;
    uint64_t commons; /* elements equal to `common` */
    uint64_t repeats; /* equal to their predecessor */
    uint64_t steps;   /* `step` above their predecessor, with wrap-around */
};

struct float_summary {
    double minimum, maximum; /* NaN aside */
    bool has_nan;
    bool fractional;   /* some element is no whole number */
    bool needs_double; /* some element is no float */
};

/* A run ends at the first element that does not match the run's first, so drift cannot add up. */
struct run_summary {
    double tolerance, anchor;
    uint64_t breaks;
};

/* Three arrays with an entry for each 32-bit word of a row. */
struct column_summary {
    const uint32_t *reference;
    uint32_t *varying;   /* gains the bits that differ from the reference */
    uint32_t *magnitude; /* gains the bits that differ from the word's sign */
};

enum { PASSES_COUNTED_VALUES = 4 };

struct value_counts {
    uint64_t values[PASSES_COUNTED_VALUES]; /* zero-extended */
    uint64_t counts[PASSES_COUNTED_VALUES];
};

struct passes {
    void (*integers)(const void *piece, size_t count, size_t width,
                     struct integer_summary *summary);
    void (*floats)(const void *piece, size_t count, size_t width, struct float_summary *summary);
    void (*runs)(const void *piece, size_t count, size_t width, struct run_summary *summary);
    /* The piece is so many rows of `words` each. */
    void (*columns)(const void *piece, size_t words, size_t rows, struct column_summary summary);
    void (*count_values)(const void *piece, size_t count, size_t width,
                         struct value_counts *counted);
    /*
     * Copies 8-byte words, leaving out each `background` that follows another in the piece. Returns
     * how many it kept. As much at `upcoming` may be prefetched meanwhile.
     */
    size_t (*squeeze)(const void *piece, size_t words, uint64_t background, uint64_t *kept,
                      uintptr_t upcoming);
    size_t (*equal_bytes)(const void *left, const void *right, size_t bytes);
    uint64_t (*hash)(const void *piece, size_t bytes, uint64_t seed);
    size_t most_counted; /* so many values are counted sooner than looked up in a table */
};

extern const struct passes passes_scalar, passes_avx2, passes_avx512;

static inline const struct passes *passes_for(enum vectors vectors)
{
    return vectors == VECTORS_AVX512 ? &passes_avx512
           : vectors == VECTORS_AVX2 ? &passes_avx2
                                     : &passes_scalar;
}

static inline int64_t passes_extend(uint64_t bits, size_t width)
{
    size_t spare = 64 - 8 * width;
    return (int64_t)(bits << spare) >> spare;
}

static inline uint64_t passes_truncate(int64_t value, size_t width)
{
    return (uint64_t)value & (UINT64_MAX >> (64 - 8 * width));
}

#define PASSES_LOAD(type, piece, index)                                                            \
    ({                                                                                             \
        type loaded;                                                                               \
        memcpy(&loaded, (const char *)(piece) + (index) * sizeof loaded, sizeof loaded);           \
        loaded;                                                                                    \
    })

static inline int64_t passes_integer_at(const void *piece, size_t index, size_t width)
{
    switch (width) {
    case 1:
        return PASSES_LOAD(int8_t, piece, index);
    case 2:
        return PASSES_LOAD(int16_t, piece, index);
    case 4:
        return PASSES_LOAD(int32_t, piece, index);
    default:
        return PASSES_LOAD(int64_t, piece, index);
    }
}

static inline double passes_float_at(const void *piece, size_t index, size_t width)
{
    return width == 4 ? PASSES_LOAD(float, piece, index) : PASSES_LOAD(double, piece, index);
}

#endif
