/* Reading one element of any width and alignment, and comparing two approximately. */
#ifndef REDSPY_VALUES_ELEMENT_H
#define REDSPY_VALUES_ELEMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "values/grouping.h"

#define SPECIALISED static inline __attribute__((always_inline))

/* Calls a SPECIALISED function with `width` as a constant first argument. */
#define FOR_WIDTH(width, function, ...)                                                            \
    ((width) == 8   ? function(8, __VA_ARGS__)                                                     \
     : (width) == 4 ? function(4, __VA_ARGS__)                                                     \
     : (width) == 2 ? function(2, __VA_ARGS__)                                                     \
                    : function(1, __VA_ARGS__))

/* Element `index` of a packed array, zero-extended. */
SPECIALISED uint64_t element_load(size_t width, const void *elements, size_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)elements + index * width, width);
    return bits;
}

SPECIALISED void element_store(size_t width, void *elements, size_t index, uint64_t bits)
{
    memcpy((char *)elements + index * width, &bits, width);
}

SPECIALISED double element_as_double(size_t width, uint64_t bits)
{
    float narrow;
    double wide;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return width == sizeof narrow ? narrow : wide;
}

SPECIALISED double element_load_double(const void *elements, size_t index)
{
    return element_as_double(8, element_load(8, elements, index));
}

SPECIALISED uint64_t element_bits_of(double value)
{
    return element_load(8, &value, 0);
}

static inline const char *element_address(const struct grouping_request *request, size_t index)
{
    return (const char *)request->first + index * request->stride;
}

static inline uint64_t element_read(const struct grouping_request *request, size_t index)
{
    return FOR_WIDTH(request->type_size, element_load, element_address(request, index), 0);
}

/* False unless both are finite, and for a `value` of zero. Not symmetric. */
static inline bool element_is_near(double value, double other, double tolerance)
{
    return __builtin_fabs(value - other) < tolerance * __builtin_fabs(value);
}

static inline bool element_matches(double value, double other, double tolerance)
{
    return element_is_near(value, other, tolerance) | (value == other) |
           (__builtin_isunordered(value, value) & __builtin_isunordered(other, other));
}

#endif
