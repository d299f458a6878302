/* The scan's passes for any x86-64. The AVX2 set also uses them for the ends of a piece. */
#include "values/passes.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static void integers(const void *piece, size_t count, size_t width, struct integer_summary *summary)
{
    struct integer_summary sum = *summary;
    for (size_t i = 0; i < count; i++) {
        int64_t value = passes_integer_at(piece, i, width);
        sum.minimum = value < sum.minimum ? value : sum.minimum;
        sum.maximum = value > sum.maximum ? value : sum.maximum;
        sum.commons += value == sum.common;
        sum.repeats += value == sum.previous;
        sum.steps += passes_extend((uint64_t)value - (uint64_t)sum.previous, width) == sum.step;
        sum.previous = value;
    }
    *summary = sum;
}

static void floats(const void *piece, size_t count, size_t width, struct float_summary *summary)
{
    for (size_t i = 0; i < count; i++) {
        double value = passes_float_at(piece, i, width);
        if (isnan(value)) {
            summary->has_nan = true;
            continue;
        }
        summary->minimum = value < summary->minimum ? value : summary->minimum;
        summary->maximum = value > summary->maximum ? value : summary->maximum;
        summary->fractional |= fabs(value) < 0x1p52 && (double)(int64_t)value != value;
        summary->needs_double |= (float)value != value;
    }
}

static void runs(const void *piece, size_t count, size_t width, struct run_summary *summary)
{
    for (size_t i = 0; i < count; i++) {
        double value = passes_float_at(piece, i, width), anchor = summary->anchor;
        if (element_matches(value, anchor, summary->tolerance))
            continue;
        summary->anchor = value;
        summary->breaks++;
    }
}

static void columns(const void *piece, size_t words, struct column_summary summary)
{
    for (size_t i = 0; i < words; i++) {
        int32_t word = PASSES_LOAD(int32_t, piece, i);
        summary.varying[i] |= (uint32_t)word ^ summary.reference[i];
        summary.magnitude[i] |= (uint32_t)(word ^ (word >> 31));
    }
}

static size_t equal_bytes(const void *left, const void *right, size_t bytes)
{
    size_t equal = 0;
    for (size_t i = 0; i < bytes; i++)
        equal += ((const char *)left)[i] == ((const char *)right)[i];
    return equal;
}

static uint64_t hash(const void *piece, size_t bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(piece, bytes, seed);
}

const struct passes passes_scalar = {integers, floats, runs, columns, equal_bytes, hash};
