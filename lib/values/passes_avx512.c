/* The scan's passes, 64 bytes at a time. Masks take the place of scalar code at a piece's end. */
#include "values/lanes_avx512.h"
#include "values/passes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Calls step(..., offset, length) for each vector of so many bytes. Only the last is short. */
#define EACH_VECTOR(bytes, step, ...)                                                              \
    do {                                                                                           \
        size_t offset = 0;                                                                         \
        _Pragma("GCC unroll 2") for (; offset + LANES_BYTES <= (bytes); offset += LANES_BYTES)     \
            step(__VA_ARGS__, offset, LANES_BYTES);                                                \
        if (offset < (bytes))                                                                      \
            step(__VA_ARGS__, offset, (bytes)-offset);                                             \
    } while (0)

struct integer_lanes {
    __m512i common, step, first, low, high;
    uint64_t commons, repeats, steps;
};

SPECIALISED void add_integers(size_t width, struct integer_lanes *lanes, bool has_step,
                              const char *piece, size_t offset, size_t length)
{
    __m512i now = lanes_load(piece + offset, length, lanes->first);
    __m512i before = lanes_load(piece + offset - width, length, lanes->first);
    lanes->low = LANES_BY_WIDTH(width, min, lanes->low, now);
    lanes->high = LANES_BY_WIDTH(width, max, lanes->high, now);
    lanes->commons += lanes_count_equal(width, now, lanes->common, length);
    lanes->repeats += lanes_count_equal(width, now, before, length);
    if (has_step)
        lanes->steps +=
            lanes_count_equal(width, LANES_BY_WIDTH(width, sub, now, before), lanes->step, length);
}

/* The lesser or greater of all lanes. */
#define FOLD(width, choose, lanes)                                                                 \
    ({                                                                                             \
        __m512i all = lanes;                                                                       \
        for (size_t part = width; part < 8; part *= 2)                                             \
            all = LANES_BY_WIDTH(width, choose, all, _mm512_slli_epi64(all, 8 * (unsigned)part));  \
        _mm512_reduce_##choose##_epi64(_mm512_srai_epi64(all, 64 - 8 * (unsigned)(width)));        \
    })

/* The element before `piece` is in the summary already. */
SPECIALISED void integer_vectors(size_t width, const char *piece, size_t bytes,
                                 struct integer_summary *summary)
{
    __m512i first = lanes_broadcast(width, summary->previous);
    struct integer_lanes lanes = {lanes_broadcast(width, summary->common),
                                  lanes_broadcast(width, summary->step), first, first,
                                  .high = first};
    if (summary->step)
        EACH_VECTOR(bytes, add_integers, width, &lanes, true, piece);
    else
        EACH_VECTOR(bytes, add_integers, width, &lanes, false, piece);
    int64_t least = FOLD(width, min, lanes.low), most = FOLD(width, max, lanes.high);
    summary->minimum = least < summary->minimum ? least : summary->minimum;
    summary->maximum = most > summary->maximum ? most : summary->maximum;
    summary->commons += lanes.commons;
    summary->repeats += lanes.repeats;
    summary->steps += summary->step ? lanes.steps : lanes.repeats;
    summary->previous = passes_integer_at(piece, bytes / width - 1, width);
}

static void integers(const void *piece, size_t count, size_t width, struct integer_summary *summary)
{
    passes_scalar.integers(piece, count > 0, width, summary);
    if (count > 1)
        FOR_WIDTH(width, integer_vectors, (const char *)piece + width, (count - 1) * width,
                  summary);
}

SPECIALISED __m512d load_doubles(const void *piece, size_t index, size_t width)
{
    const char *first = (const char *)piece + index * width;
    return width == 4 ? _mm512_cvtps_pd(_mm256_loadu_ps((const float *)first))
                      : _mm512_loadu_pd(first);
}

SPECIALISED void float_vectors(size_t width, const void *piece, size_t count,
                               struct float_summary *summary)
{
    __m512d low = _mm512_set1_pd(summary->minimum), high = _mm512_set1_pd(summary->maximum);
    __mmask8 ordered = UINT8_MAX, fractional = 0, needs_double = 0;
    bool has_flags = summary->fractional && (width == 4 || summary->needs_double);
    for (size_t i = 0; i + 8 <= count; i += 8) {
        __m512d now = load_doubles(piece, i, width);
        low = _mm512_min_pd(now, low); /* gives its second operand if the first is NaN */
        high = _mm512_max_pd(now, high);
        ordered &= _mm512_cmp_pd_mask(now, now, _CMP_ORD_Q);
        if (has_flags)
            continue;
        __m512d whole = _mm512_roundscale_pd(now, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
        fractional |= _mm512_cmp_pd_mask(now, whole, _CMP_NEQ_OQ);
        if (width == 8)
            needs_double |=
                _mm512_cmp_pd_mask(now, _mm512_cvtps_pd(_mm512_cvtpd_ps(now)), _CMP_NEQ_OQ);
    }
    summary->minimum = _mm512_reduce_min_pd(low);
    summary->maximum = _mm512_reduce_max_pd(high);
    summary->has_nan |= ordered != UINT8_MAX;
    summary->fractional |= fractional != 0;
    summary->needs_double |= needs_double != 0;
}

static void floats(const void *piece, size_t count, size_t width, struct float_summary *summary)
{
    width == 4 ? float_vectors(4, piece, count, summary) : float_vectors(8, piece, count, summary);
    passes_scalar.floats((const char *)piece + count / 8 * 8 * width, count % 8, width, summary);
}

SPECIALISED void add_bits(uint32_t *words, size_t length, __m512i bits)
{
    _mm512_mask_storeu_epi8(words, lanes_first(length), lanes_load(words, length, bits) | bits);
}

SPECIALISED void add_columns(const char *piece, size_t words, size_t rows,
                             struct column_summary summary, size_t offset, size_t length)
{
    __m512i none = _mm512_setzero_si512(), varying = none, magnitude = none;
    __m512i reference = lanes_load(summary.reference + offset / 4, length, none);
#pragma GCC unroll 4
    for (size_t row = 0; row < rows; row++) {
        __m512i now = lanes_load(piece + 4 * row * words + offset, length, none);
        varying |= now ^ reference;
        magnitude |= now ^ _mm512_srai_epi32(now, 31);
    }
    add_bits(summary.varying + offset / 4, length, varying);
    add_bits(summary.magnitude + offset / 4, length, magnitude);
}

static void columns(const void *piece, size_t words, size_t rows, struct column_summary summary)
{
    EACH_VECTOR(4 * words, add_columns, piece, words, rows, summary);
}

SPECIALISED void add_equal(size_t *equal, const char *left, const char *right, size_t offset,
                           size_t length)
{
    __m512i none = _mm512_setzero_si512();
    *equal += lanes_count_equal(1, lanes_load(left + offset, length, none),
                                lanes_load(right + offset, length, none), length);
}

static size_t equal_bytes(const void *left, const void *right, size_t bytes)
{
    size_t equal = 0;
    EACH_VECTOR(bytes, add_equal, &equal, left, right);
    return equal;
}

static uint64_t hash(const void *piece, size_t bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(piece, bytes, seed);
}

/* These are no quicker in wider vectors. */

static void runs(const void *piece, size_t count, size_t width, struct run_summary *summary)
{
    passes_avx2.runs(piece, count, width, summary);
}

static void count_values(const void *piece, size_t count, size_t width,
                         struct value_counts *counted)
{
    passes_avx2.count_values(piece, count, width, counted);
}

static size_t squeeze(const void *piece, size_t words, uint64_t background, uint64_t *kept,
                      uintptr_t upcoming)
{
    return passes_avx2.squeeze(piece, words, background, kept, upcoming);
}

const struct passes passes_avx512 = {integers, floats,      runs, columns,           count_values,
                                     squeeze,  equal_bytes, hash, .most_counted = 16};
