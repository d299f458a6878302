/* The scan's passes, 32 bytes at a time. Each is written once and specialised for its widths. */
#include "values/passes.h"

#include <immintrin.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    VECTOR = 32,
    BYTE_COUNTER_ROUNDS = 255, /* matches are counted in bytes, which then have to be emptied */
};

SPECIALISED __m256i load(const void *piece, size_t offset)
{
    return _mm256_loadu_si256((const __m256i *)((const char *)piece + offset));
}

SPECIALISED __m256i broadcast(int64_t value, size_t width)
{
    return width == 1   ? _mm256_set1_epi8((char)value)
           : width == 2 ? _mm256_set1_epi16((short)value)
           : width == 4 ? _mm256_set1_epi32((int)value)
                        : _mm256_set1_epi64x(value);
}

#define BY_WIDTH(operation, a, b, widest)                                                          \
    (width == 1   ? _mm256_##operation##_epi8(a, b)                                                \
     : width == 2 ? _mm256_##operation##_epi16(a, b)                                               \
     : width == 4 ? _mm256_##operation##_epi32(a, b)                                               \
                  : (widest))

SPECIALISED __m256i count_equal(__m256i counters, __m256i a, __m256i b, size_t width)
{
    return _mm256_sub_epi8(counters, BY_WIDTH(cmpeq, a, b, _mm256_cmpeq_epi64(a, b)));
}

SPECIALISED __m256i lesser(__m256i a, __m256i b, size_t width)
{
    return BY_WIDTH(min, a, b, _mm256_blendv_epi8(a, b, _mm256_cmpgt_epi64(a, b)));
}

SPECIALISED __m256i greater(__m256i a, __m256i b, size_t width)
{
    return BY_WIDTH(max, a, b, _mm256_blendv_epi8(b, a, _mm256_cmpgt_epi64(a, b)));
}

SPECIALISED uint64_t sum_of_bytes(__m256i counters)
{
    __m256i sums = _mm256_sad_epu8(counters, _mm256_setzero_si256());
    return (uint64_t)(sums[0] + sums[1] + sums[2] + sums[3]);
}

SPECIALISED size_t end_of_round(size_t offset, size_t end)
{
    size_t limit = offset + BYTE_COUNTER_ROUNDS * VECTOR;
    return limit < end ? limit : end;
}

/* The element before `piece` is readable, and `bytes` is a whole number of vectors. */
SPECIALISED void integer_vectors(const char *piece, size_t bytes, size_t width,
                                 struct integer_summary *summary)
{
    __m256i common = broadcast(summary->common, width), step = broadcast(summary->step, width);
    __m256i low = load(piece, 0), high = low;
    for (size_t offset = 0; offset < bytes;) {
        __m256i commons = _mm256_setzero_si256(), repeats = commons, steps = commons;
        for (size_t end = end_of_round(offset, bytes); offset < end; offset += VECTOR) {
            __m256i now = load(piece, offset), before = load(piece - width, offset);
            __m256i rise = BY_WIDTH(sub, now, before, _mm256_sub_epi64(now, before));
            commons = count_equal(commons, now, common, width);
            repeats = count_equal(repeats, now, before, width);
            steps = count_equal(steps, rise, step, width);
            low = lesser(low, now, width);
            high = greater(high, now, width);
        }
        summary->commons += sum_of_bytes(commons) / width;
        summary->repeats += sum_of_bytes(repeats) / width;
        summary->steps += sum_of_bytes(steps) / width;
    }
    __m256i lows = low, highs = high; /* copies, so that the loop's stay in registers */
    for (size_t lane = 0; lane < VECTOR / width; lane++) {
        int64_t least = passes_integer_at(&lows, lane, width);
        int64_t most = passes_integer_at(&highs, lane, width);
        summary->minimum = least < summary->minimum ? least : summary->minimum;
        summary->maximum = most > summary->maximum ? most : summary->maximum;
    }
    summary->previous = passes_integer_at(piece, bytes / width - 1, width);
}

static void integers(const void *piece, size_t count, size_t width, struct integer_summary *summary)
{
    if (count * width < 2 * VECTOR) {
        passes_scalar.integers(piece, count, width, summary);
        return;
    }
    passes_scalar.integers(piece, 1, width, summary);
    const char *rest = (const char *)piece + width;
    size_t bytes = (count - 1) * width / VECTOR * VECTOR;
    if (width == 1)
        integer_vectors(rest, bytes, 1, summary);
    else if (width == 2)
        integer_vectors(rest, bytes, 2, summary);
    else if (width == 4)
        integer_vectors(rest, bytes, 4, summary);
    else
        integer_vectors(rest, bytes, 8, summary);
    passes_scalar.integers(rest + bytes, count - 1 - bytes / width, width, summary);
}

SPECIALISED __m256d load_doubles(const void *piece, size_t index, size_t width)
{
    const char *first = (const char *)piece + index * width;
    return width == 4 ? _mm256_cvtps_pd(_mm_loadu_ps((const float *)first))
                      : _mm256_loadu_pd((const double *)first);
}

static void floats(const void *piece, size_t count, size_t width, struct float_summary *summary)
{
    __m256d low = _mm256_set1_pd(summary->minimum), high = _mm256_set1_pd(summary->maximum);
    __m256d nan = _mm256_setzero_pd(), fractional = nan, needs_double = nan;
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        __m256d now = load_doubles(piece, i, width);
        __m256d whole = _mm256_round_pd(now, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
        __m256d single = _mm256_cvtps_pd(_mm256_cvtpd_ps(now));
        low = _mm256_min_pd(now, low); /* gives its second operand if the first is NaN */
        high = _mm256_max_pd(now, high);
        nan = _mm256_or_pd(nan, _mm256_cmp_pd(now, now, _CMP_UNORD_Q));
        fractional = _mm256_or_pd(fractional, _mm256_cmp_pd(now, whole, _CMP_NEQ_OQ));
        needs_double = _mm256_or_pd(needs_double, _mm256_cmp_pd(now, single, _CMP_NEQ_OQ));
    }
    for (int lane = 0; lane < 4; lane++) {
        summary->minimum = low[lane] < summary->minimum ? low[lane] : summary->minimum;
        summary->maximum = high[lane] > summary->maximum ? high[lane] : summary->maximum;
    }
    summary->has_nan |= _mm256_movemask_pd(nan) != 0;
    summary->fractional |= _mm256_movemask_pd(fractional) != 0;
    summary->needs_double |= _mm256_movemask_pd(needs_double) != 0;
    passes_scalar.floats((const char *)piece + i * width, count - i, width, summary);
}

static void runs(const void *piece, size_t count, size_t width, struct run_summary *summary)
{
    __m256d sign = _mm256_set1_pd(-0.0), tolerance = _mm256_set1_pd(summary->tolerance);
    __m256d anchor = _mm256_set1_pd(summary->anchor);
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        __m256d now = load_doubles(piece, i, width);
        __m256d distance = _mm256_andnot_pd(sign, _mm256_sub_pd(now, anchor));
        __m256d reach = _mm256_mul_pd(tolerance, _mm256_andnot_pd(sign, now));
        __m256d matches = _mm256_or_pd(_mm256_cmp_pd(now, anchor, _CMP_EQ_OQ),
                                       _mm256_cmp_pd(distance, reach, _CMP_LT_OQ));
        if (_mm256_movemask_pd(matches) == 0xf)
            continue;
        passes_scalar.runs((const char *)piece + i * width, 4, width, summary);
        anchor = _mm256_set1_pd(summary->anchor);
    }
    passes_scalar.runs((const char *)piece + i * width, count - i, width, summary);
}

SPECIALISED void add_bits(uint32_t *words, __m256i bits)
{
    _mm256_storeu_si256((__m256i *)words, _mm256_or_si256(load(words, 0), bits));
}

static void columns(const void *piece, size_t words, struct column_summary summary)
{
    size_t i = 0;
    for (; i + 8 <= words; i += 8) {
        __m256i now = load(piece, 4 * i);
        add_bits(summary.varying + i, _mm256_xor_si256(now, load(summary.reference, 4 * i)));
        add_bits(summary.magnitude + i, _mm256_xor_si256(now, _mm256_srai_epi32(now, 31)));
    }
    struct column_summary rest = {summary.reference + i, summary.varying + i,
                                  summary.magnitude + i};
    passes_scalar.columns((const char *)piece + 4 * i, words - i, rest);
}

static size_t equal_bytes(const void *left, const void *right, size_t bytes)
{
    size_t equal = 0, offset = 0, whole = bytes / VECTOR * VECTOR;
    while (offset < whole) {
        __m256i counters = _mm256_setzero_si256();
        for (size_t end = end_of_round(offset, whole); offset < end; offset += VECTOR)
            counters = count_equal(counters, load(left, offset), load(right, offset), 1);
        equal += sum_of_bytes(counters);
    }
    return equal + passes_scalar.equal_bytes((const char *)left + whole,
                                             (const char *)right + whole, bytes - whole);
}

static uint64_t hash(const void *piece, size_t bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(piece, bytes, seed);
}

const struct passes passes_avx2 = {integers, floats, runs, columns, equal_bytes, hash};
