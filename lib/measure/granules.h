/*
 * How the shadow holds a small block: in bytes of its own, so that no thread need lock or swap.
 *
 * Each line of heap in which one has ever started has a row of granules, a byte for each place
 * where it can: 32 bytes apart with glibc's malloc, and 8 with others. A block's first granule is
 * its head. A size that does not fit the head follows it in 6-bit digits, as such a block has
 * granules to spare; two more at the end of a row take the digits of its last block.
 */
#ifndef REDSPY_MEASURE_GRANULES_H
#define REDSPY_MEASURE_GRANULES_H

#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

enum {
    LINE_BITS = 10,
    FINE_GRANULE_BITS = 3,
    GLIBC_GRANULE_BITS = 5,
    LONGEST_ROW_BYTES = (1 << (LINE_BITS - FINE_GRANULE_BITS)) + 2,

    SIZE_DIGIT_BITS = 6,
    LEAST_HEAD = 1 << SIZE_DIGIT_BITS, /* to which a head adds these: */
    HEAD_SAMPLED = 1,                  /* the block also has a record, in objects/samples.h */
    HEAD_ODD = 2,                      /* its address has the bit 16 */
    HEAD_CODE = 4, /* times its size; beyond these bytes, what the digits lack */
    HEAD_MOST_BYTES = 40,
};

ALWAYS_INLINE size_t row_bytes_of(unsigned granule_bits)
{
    return ((size_t)1 << (LINE_BITS - granule_bits)) + 2;
}

ALWAYS_INLINE size_t head_digits(size_t bytes)
{
    return (size_t)(bytes > HEAD_MOST_BYTES) + (bytes >= 2 << SIZE_DIGIT_BITS);
}

ALWAYS_INLINE size_t head_of(uintptr_t start, size_t bytes)
{
    size_t high = bytes >> SIZE_DIGIT_BITS, long_code = HEAD_MOST_BYTES + 1 + (high < 2 ? high : 2);
    size_t code = bytes < long_code ? bytes : long_code;
    return LEAST_HEAD + code * HEAD_CODE + (start >> 3 & HEAD_ODD);
}

/* The size, from a head and the two granules after it. */
ALWAYS_INLINE size_t head_bytes(const uint8_t *head)
{
    size_t code = (size_t)(*head - LEAST_HEAD) / HEAD_CODE, high = code - HEAD_MOST_BYTES - 1;
    if (code <= HEAD_MOST_BYTES)
        return code;
    return (high < 2 ? high : head[2] % LEAST_HEAD) << SIZE_DIGIT_BITS | head[1] % LEAST_HEAD;
}

/* The block's start, from its granule's. */
ALWAYS_INLINE uintptr_t head_start(uint8_t head, uintptr_t granule_start)
{
    return granule_start | (uintptr_t)(head & HEAD_ODD) << 3;
}

#endif
