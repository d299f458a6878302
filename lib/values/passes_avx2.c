/* The scan's passes, 32 bytes at a time. Each is written once and specialised for its widths. */
#include "values/passes.h"

#include <immintrin.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    VECTOR = 32,
    BYTE_COUNTER_ROUNDS = 252, /* matches are counted in bytes, which then have to be emptied */
    MASK_WORDS = 64,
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

/* Set in the last `bytes` bytes. A piece's last vector overlaps the one before by the others. */
SPECIALISED __m256i last_bytes(size_t bytes)
{
    static const int64_t halves[2 * VECTOR / 8] = {0, 0, 0, 0, -1, -1, -1, -1};
    return load(halves, bytes);
}

/* The lesser or greater of all lanes, in the first. */
#define FOLD(choose, lanes, width)                                                                 \
    ({                                                                                             \
        __m256i all = choose(lanes, _mm256_permute2x128_si256(lanes, lanes, 1), width);            \
        all = choose(all, _mm256_srli_si256(all, 8), width);                                       \
        all = (width) > 4 ? all : choose(all, _mm256_srli_si256(all, 4), width);                   \
        all = (width) > 2 ? all : choose(all, _mm256_srli_si256(all, 2), width);                   \
        all = (width) > 1 ? all : choose(all, _mm256_srli_si256(all, 1), width);                   \
        passes_extend((uint64_t)all[0], width);                                                    \
    })

struct matches {
    __m256i commons, repeats, steps;
};

SPECIALISED void match(size_t width, const char *at, __m256i common, __m256i step, bool has_step,
                       struct matches *matches)
{
    __m256i now = load(at, 0), before = load(at - width, 0);
    __m256i rise = BY_WIDTH(sub, now, before, _mm256_sub_epi64(now, before));
    matches->commons = count_equal(matches->commons, now, common, width);
    matches->repeats = count_equal(matches->repeats, now, before, width);
    matches->steps = has_step ? count_equal(matches->steps, rise, step, width) : matches->repeats;
}

/* The element before `piece` is readable, and `bytes` is at least a vector. */
SPECIALISED void integer_vectors(size_t width, const char *piece, size_t bytes, bool has_step,
                                 struct integer_summary *summary)
{
    __m256i common = broadcast(summary->common, width), step = broadcast(summary->step, width);
    __m256i low = load(piece, bytes - VECTOR), high = low, fresh = last_bytes(bytes % VECTOR);
    struct matches matches = {0};
    match(width, piece + bytes - VECTOR, common, step, has_step, &matches);
    matches =
        (struct matches){matches.commons & fresh, matches.repeats & fresh, matches.steps & fresh};
    for (size_t offset = 0, whole = bytes / VECTOR * VECTOR; offset < whole;) {
        size_t end = end_of_round(offset, whole);
        for (; offset + 2 * VECTOR <= end; offset += 2 * VECTOR) {
            __m256i first = load(piece, offset), second = load(piece, offset + VECTOR);
            match(width, piece + offset, common, step, has_step, &matches);
            match(width, piece + offset + VECTOR, common, step, has_step, &matches);
            low = lesser(low, lesser(first, second, width), width);
            high = greater(high, greater(first, second, width), width);
        }
        if (offset < end) {
            match(width, piece + offset, common, step, has_step, &matches);
            low = lesser(low, load(piece, offset), width);
            high = greater(high, load(piece, offset), width);
            offset = end;
        }
        summary->commons += sum_of_bytes(matches.commons) / width;
        summary->repeats += sum_of_bytes(matches.repeats) / width;
        summary->steps += sum_of_bytes(matches.steps) / width;
        matches = (struct matches){0};
    }
    int64_t least = FOLD(lesser, low, width), most = FOLD(greater, high, width);
    summary->minimum = least < summary->minimum ? least : summary->minimum;
    summary->maximum = most > summary->maximum ? most : summary->maximum;
    summary->previous = passes_integer_at(piece, bytes / width - 1, width);
}

static void integers(const void *piece, size_t count, size_t width, struct integer_summary *summary)
{
    if (count * width < VECTOR + width) {
        passes_scalar.integers(piece, count, width, summary);
        return;
    }
    passes_scalar.integers(piece, 1, width, summary);
    const char *rest = (const char *)piece + width;
    if (summary->step)
        FOR_WIDTH(width, integer_vectors, rest, (count - 1) * width, true, summary);
    else
        FOR_WIDTH(width, integer_vectors, rest, (count - 1) * width, false, summary);
}

SPECIALISED __m256d load_doubles(const void *piece, size_t index, size_t width)
{
    const char *first = (const char *)piece + index * width;
    return width == 4 ? _mm256_cvtps_pd(_mm_loadu_ps((const float *)first))
                      : _mm256_loadu_pd((const double *)first);
}

/* With `has_flags`, no element could change `fractional` or `needs_double`. */
SPECIALISED void float_vectors(const void *piece, size_t count, size_t width, bool has_flags,
                               struct float_summary *summary)
{
    __m256d low = _mm256_set1_pd(summary->minimum), high = _mm256_set1_pd(summary->maximum);
    __m256d nan = _mm256_setzero_pd(), fractional = nan, needs_double = nan;
    for (size_t i = 0; i + 4 <= count; i += 4) {
        __m256d now = load_doubles(piece, i, width);
        low = _mm256_min_pd(now, low); /* gives its second operand if the first is NaN */
        high = _mm256_max_pd(now, high);
        nan = _mm256_or_pd(nan, _mm256_cmp_pd(now, now, _CMP_UNORD_Q));
        if (has_flags)
            continue;
        __m256d whole = _mm256_round_pd(now, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
        __m256d single = width == 4 ? now : _mm256_cvtps_pd(_mm256_cvtpd_ps(now));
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
}

static void floats(const void *piece, size_t count, size_t width, struct float_summary *summary)
{
    if (width == 4 && summary->fractional)
        float_vectors(piece, count, 4, true, summary);
    else if (width == 4)
        float_vectors(piece, count, 4, false, summary);
    else if (summary->fractional && summary->needs_double)
        float_vectors(piece, count, 8, true, summary);
    else
        float_vectors(piece, count, 8, false, summary);
    passes_scalar.floats((const char *)piece + count / 4 * 4 * width, count % 4, width, summary);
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

/* The last vector of a row may overlap the one before, which changes nothing. */
static void columns(const void *piece, size_t words, size_t rows, struct column_summary summary)
{
    if (words < 8) {
        passes_scalar.columns(piece, words, rows, summary);
        return;
    }
    for (size_t next = 0; next < words; next += 8) {
        size_t i = next + 8 <= words ? next : words - 8;
        __m256i reference = load(summary.reference, 4 * i);
        __m256i varying = _mm256_setzero_si256(), magnitude = varying;
#pragma GCC unroll 4
        for (size_t row = 0; row < rows; row++) {
            __m256i now = load(piece, 4 * (row * words + i));
            varying |= now ^ reference;
            magnitude |= now ^ _mm256_srai_epi32(now, 31);
        }
        add_bits(summary.varying + i, varying);
        add_bits(summary.magnitude + i, magnitude);
    }
}

#define EACH_WAY _Pragma("GCC unroll 4") for (size_t way = 0; way < PASSES_COUNTED_VALUES; way++)

/* `bytes` is at least a vector. */
SPECIALISED void count_vectors(size_t width, const void *piece, size_t bytes,
                               struct value_counts *counted)
{
    __m256i values[PASSES_COUNTED_VALUES], counters[PASSES_COUNTED_VALUES];
    __m256i last = load(piece, bytes - VECTOR), none = _mm256_setzero_si256();
    EACH_WAY
    {
        values[way] = broadcast((int64_t)counted->values[way], width);
        counters[way] = count_equal(none, last, values[way], width) & last_bytes(bytes % VECTOR);
    }
    for (size_t offset = 0, whole = bytes / VECTOR * VECTOR; offset < whole;) {
#pragma GCC unroll 2
        for (size_t end = end_of_round(offset, whole); offset < end; offset += VECTOR)
            EACH_WAY
        counters[way] = count_equal(counters[way], load(piece, offset), values[way], width);
        EACH_WAY
        {
            counted->counts[way] += sum_of_bytes(counters[way]) / width;
            counters[way] = none;
        }
    }
}

static void count_values(const void *piece, size_t count, size_t width,
                         struct value_counts *counted)
{
    if (count * width < VECTOR)
        passes_scalar.count_values(piece, count, width, counted);
    else
        FOR_WIDTH(width, count_vectors, piece, count * width, counted);
}

/* A bit for each word that is not the background. */
SPECIALISED uint64_t mark_others(const char *words, __m256i background, uintptr_t upcoming)
{
    uint64_t mask = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < MASK_WORDS; i += 8) {
        __builtin_prefetch((const void *)(upcoming + 8 * i));
        __m256 low = (__m256)_mm256_cmpeq_epi64(load(words, 8 * i), background);
        __m256 high = (__m256)_mm256_cmpeq_epi64(load(words, 8 * i + VECTOR), background);
        __m256d both = _mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps(low, high, 0x88), 0xd8);
        mask |= (uint64_t)_mm256_movemask_ps((__m256)both) << i;
    }
    return ~mask;
}

static size_t squeeze(const void *piece, size_t words, uint64_t background, uint64_t *kept,
                      uintptr_t upcoming)
{
    size_t count = 0, done = 0;
    uint64_t follows_other = 1;
    for (; done + MASK_WORDS <= words; done += MASK_WORDS) {
        const char *stretch = (const char *)piece + 8 * done;
        uint64_t others =
            mark_others(stretch, broadcast((int64_t)background, 8), upcoming + 8 * done);
        for (uint64_t mask = others | others << 1 | follows_other; mask; mask &= mask - 1)
            kept[count++] = PASSES_LOAD(uint64_t, stretch, _tzcnt_u64(mask));
        follows_other = others >> (MASK_WORDS - 1);
    }
    /* The rest always keeps its first word, which then overwrites its like. */
    size_t again = !follows_other;
    return count - again +
           passes_scalar.squeeze((const char *)piece + 8 * (done - again), words - done + again,
                                 background, kept + count - again, 0);
}

static size_t equal_bytes(const void *left, const void *right, size_t bytes)
{
    size_t equal = 0, offset = 0, whole = bytes / VECTOR * VECTOR;
    while (offset < whole) {
        __m256i counters = _mm256_setzero_si256();
#pragma GCC unroll 4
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

const struct passes passes_avx2 = {integers, floats,      runs, columns,           count_values,
                                   squeeze,  equal_bytes, hash, .most_counted = 16};
