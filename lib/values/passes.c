/* The scan's passes for any x86-64. The vector sets also use them for the ends of a piece. */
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

static void columns(const void *piece, size_t words, size_t rows, struct column_summary summary)
{
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < words; i++) {
            int32_t word = PASSES_LOAD(int32_t, piece, row * words + i);
            summary.varying[i] |= (uint32_t)word ^ summary.reference[i];
            summary.magnitude[i] |= (uint32_t)(word ^ (word >> 31));
        }
}

static void count_values(const void *piece, size_t count, size_t width,
                         struct value_counts *counted)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = FOR_WIDTH(width, element_load, piece, i);
        for (size_t way = 0; way < PASSES_COUNTED_VALUES; way++)
            counted->counts[way] += bits == counted->values[way];
    }
}

static size_t squeeze(const void *piece, size_t words, uint64_t background, uint64_t *kept,
                      uintptr_t upcoming)
{
    (void)upcoming;
    size_t count = 0;
    bool follows_other = true;
    for (size_t i = 0; i < words; i++) {
        uint64_t word = kept[count] = PASSES_LOAD(uint64_t, piece, i);
        count += (word != background) | follows_other;
        follows_other = word != background;
    }
    return count;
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

const struct passes passes_scalar = {integers, floats,      runs, columns,          count_values,
                                     squeeze,  equal_bytes, hash, .most_counted = 0};
