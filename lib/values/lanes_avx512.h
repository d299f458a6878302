/* AVX-512 operations on lanes of any width. A mask has a bit for each lane. */
#ifndef REDSPY_VALUES_LANES_AVX512_H
#define REDSPY_VALUES_LANES_AVX512_H

#include <immintrin.h>

#include "values/element.h"

enum { LANES_BYTES = 64 };

#define LANES_BY_WIDTH(width, operation, ...)                                                      \
    ((width) == 1   ? _mm512_##operation##_epi8(__VA_ARGS__)                                       \
     : (width) == 2 ? _mm512_##operation##_epi16(__VA_ARGS__)                                      \
     : (width) == 4 ? _mm512_##operation##_epi32(__VA_ARGS__)                                      \
                    : _mm512_##operation##_epi64(__VA_ARGS__))

SPECIALISED uint64_t lanes_first(size_t count)
{
    return _bzhi_u64(UINT64_MAX, (unsigned)count);
}

SPECIALISED size_t lanes_count(uint64_t mask)
{
    return (size_t)_mm_popcnt_u64(mask);
}

SPECIALISED __m512i lanes_broadcast(size_t width, int64_t value)
{
    return width == 1   ? _mm512_set1_epi8((char)value)
           : width == 2 ? _mm512_set1_epi16((short)value)
           : width == 4 ? _mm512_set1_epi32((int)value)
                        : _mm512_set1_epi64(value);
}

/* Reads only so many bytes, at most a vector's, and takes the rest from `padding`. */
SPECIALISED __m512i lanes_load(const void *address, size_t bytes, __m512i padding)
{
    return __builtin_constant_p(bytes) && bytes == LANES_BYTES
               ? _mm512_loadu_si512(address)
               : _mm512_mask_loadu_epi8(padding, lanes_first(bytes), address);
}

SPECIALISED uint64_t lanes_equal(size_t width, __m512i a, __m512i b)
{
    return width == 1   ? _mm512_cmpeq_epi8_mask(a, b)
           : width == 2 ? _mm512_cmpeq_epi16_mask(a, b)
           : width == 4 ? _mm512_cmpeq_epi32_mask(a, b)
                        : _mm512_cmpeq_epi64_mask(a, b);
}

/* How many lanes are equal in so many bytes from the start. */
SPECIALISED size_t lanes_count_equal(size_t width, __m512i a, __m512i b, size_t bytes)
{
    uint64_t equal = lanes_equal(width, a, b);
    return lanes_count(bytes == LANES_BYTES ? equal : equal & lanes_first(bytes / width));
}

#endif
