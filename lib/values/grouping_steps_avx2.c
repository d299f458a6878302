/* The inner loops of grouping, in AVX2. */
#include <immintrin.h>

#include "values/element.h"
#include "values/grouping_steps.h"

enum {
    VECTOR_BYTES = 32,
    LINE_BYTES = 64,
    READ_AHEAD_BYTES = 2048,
    NEARBY_KEYS = 2048, /* so few stay in the nearest caches, and need no prefetching */
};

SPECIALISED __m256i load(const void *address)
{
    return _mm256_loadu_si256(address);
}

SPECIALISED uint32_t lanes_set(__m256i lanes)
{
    return (uint32_t)_mm256_movemask_pd(_mm256_castsi256_pd(lanes));
}

/* Memory then works while a chunk is counted. A prefetch beyond the array cannot fault. */
SPECIALISED void read_ahead(const char *elements, size_t bytes_into_block)
{
    if (bytes_into_block % LINE_BYTES == 0)
        __builtin_prefetch((const void *)((uintptr_t)elements + READ_AHEAD_BYTES));
}

/* One bit for each of a vector's elements. */
SPECIALISED uint32_t equal_bits(size_t width, __m256i a, __m256i b)
{
    switch (width) {
    case 1:
        return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b));
    case 2: {
        __m256i equal = _mm256_cmpeq_epi16(a, b);
        return (uint32_t)_mm_movemask_epi8(
            _mm_packs_epi16(_mm256_castsi256_si128(equal), _mm256_extracti128_si256(equal, 1)));
    }
    case 4:
        return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(a, b)));
    default:
        return lanes_set(_mm256_cmpeq_epi64(a, b));
    }
}

SPECIALISED void mark_equal_of(size_t width, struct comparison comparison, uint64_t *masks)
{
    size_t step = comparison.repeated ? 0 : VECTOR_BYTES;
    for (size_t block = 0; block < comparison.blocks; block++) {
        uint64_t mask = 0;
#pragma GCC unroll 16
        for (size_t i = 0; i < BLOCK_ELEMENTS; i += VECTOR_BYTES / width) {
            read_ahead(comparison.elements, i * width);
            mask |= (uint64_t)equal_bits(width, load(comparison.elements), load(comparison.others))
                    << i;
            comparison.elements += VECTOR_BYTES;
            comparison.others += step;
        }
        masks[block] = mask;
    }
}

static void mark_equal(const struct comparison *comparison, size_t width, uint64_t *masks)
{
    FOR_WIDTH(width, mark_equal_of, *comparison, masks);
}

SPECIALISED __m256d magnitude(__m256d values)
{
    return _mm256_andnot_pd(_mm256_set1_pd(-0.0), values);
}

SPECIALISED __m256d are_near(__m256d values, __m256d others, __m256d tolerance)
{
    return _mm256_cmp_pd(magnitude(_mm256_sub_pd(values, others)),
                         _mm256_mul_pd(tolerance, magnitude(values)), _CMP_LT_OQ);
}

static void mark_matching(const struct comparison *given, double tolerance, uint64_t *masks)
{
    struct comparison comparison = *given;
    size_t step = comparison.repeated ? 0 : VECTOR_BYTES;
    for (size_t block = 0; block < comparison.blocks; block++) {
        uint64_t mask = 0;
#pragma GCC unroll 16
        for (size_t i = 0; i < BLOCK_ELEMENTS; i += 4) {
            read_ahead(comparison.elements, i * sizeof(double));
            __m256d values = _mm256_castsi256_pd(load(comparison.elements));
            __m256d others = _mm256_castsi256_pd(load(comparison.others));
            __m256d both_nan = _mm256_and_pd(_mm256_cmp_pd(values, values, _CMP_UNORD_Q),
                                             _mm256_cmp_pd(others, others, _CMP_UNORD_Q));
            __m256d same = _mm256_or_pd(both_nan, _mm256_cmp_pd(values, others, _CMP_EQ_OQ));
            __m256d near = are_near(values, others, _mm256_set1_pd(tolerance));
            mask |= (uint64_t)_mm256_movemask_pd(_mm256_or_pd(same, near)) << i;
            comparison.elements += VECTOR_BYTES;
            comparison.others += step;
        }
        masks[block] = mask;
    }
}

SPECIALISED size_t count_adjacent_of(size_t width, const char *elements)
{
    _Static_assert(BATCH_VALUES * 8 / VECTOR_BYTES <= UINT8_MAX, "bytes can count the matches");
    __m256i counters = _mm256_setzero_si256();
    for (size_t part = 0; part < width; part++, elements += BATCH_VALUES)
#pragma GCC unroll 8
        for (size_t at = 0; at < BATCH_VALUES; at += VECTOR_BYTES) {
            __m256i now = load(elements + at), before = load(elements + at - width);
            read_ahead(elements + at, at);
            counters = _mm256_sub_epi8(counters, width == 1   ? _mm256_cmpeq_epi8(now, before)
                                                 : width == 2 ? _mm256_cmpeq_epi16(now, before)
                                                 : width == 4 ? _mm256_cmpeq_epi32(now, before)
                                                              : _mm256_cmpeq_epi64(now, before));
        }
    __m256i sums = _mm256_sad_epu8(counters, _mm256_setzero_si256());
    return (size_t)(sums[0] + sums[1] + sums[2] + sums[3]) / width;
}

static size_t count_adjacent(const char *elements, size_t width)
{
    return FOR_WIDTH(width, count_adjacent_of, elements);
}

static uint64_t count_marks(const uint64_t *masks, size_t blocks)
{
    uint64_t count = 0;
    for (size_t block = 0; block < blocks; block++)
        count += (uint64_t)__builtin_popcountll(masks[block]);
    return count;
}

/* Four lanes of mixer_place. */
static void mix(const struct mixer *mixer, const void *values, size_t count, struct mixed *batch)
{
    __m256i salt = _mm256_set1_epi64x((long long)mixer->salt);
    __m256i low_factor = _mm256_set1_epi64x(mixer->low_factor);
    __m256i high_factor = _mm256_set1_epi64x(mixer->high_factor);
    __m256i places = _mm256_set1_epi64x(mixer->places);
    __m256i zero = _mm256_setzero_si256(), zero_keys = zero;
    size_t i = 0;
#pragma GCC unroll 2
    for (; i + 4 <= count; i += 4) {
        __m256i keys = _mm256_xor_si256(load((const char *)values + i * 8), salt);
        __m256i sum = _mm256_add_epi64(_mm256_mul_epu32(keys, low_factor),
                                       _mm256_mul_epu32(_mm256_srli_epi64(keys, 32), high_factor));
        __m256i hash = _mm256_mul_epu32(_mm256_xor_si256(sum, _mm256_srli_epi64(sum, 32)),
                                        _mm256_set1_epi64x(MIXER_SPREAD));
        zero_keys = _mm256_or_si256(zero_keys, _mm256_cmpeq_epi64(keys, zero));
        _mm256_store_si256((__m256i *)&batch->keys[i], keys);
        _mm256_store_si256((__m256i *)&batch->places[i],
                           _mm256_srli_epi64(_mm256_mul_epu32(hash, places), 32));
    }
    mixer_finish(*mixer, values, i, count, batch);
    batch->has_zero_key |= lanes_set(zero_keys) != 0;
}

/* Kept out of line, so that the loop below has all the registers. */
__attribute__((noinline)) static void put(struct counter *counter, const struct mixed *batch,
                                          size_t i, const uint64_t *weights)
{
    counter_put(counter, batch->keys[i], batch->places[i], weights ? weights[i] : 1);
}

SPECIALISED void count_of(struct counter *counter, const struct mixed *batch,
                          const uint64_t *weights, bool prefetching)
{
    struct counter_bucket *buckets = counter->buckets;
    size_t total = batch->count;
    for (size_t i = 0; i < BATCH_LOOKAHEAD && prefetching; i++)
        __builtin_prefetch(&buckets[batch->places[i]]);
#pragma GCC unroll 4
    for (size_t i = 0; i < total; i++) {
        if (prefetching)
            __builtin_prefetch(&buckets[batch->places[i + BATCH_LOOKAHEAD]]);
        struct counter_bucket *bucket = &buckets[batch->places[i]];
        __m256i key = _mm256_set1_epi64x((long long)batch->keys[i]);
        __m256i found = _mm256_cmpeq_epi64(load(bucket->keys), key);
        if (__builtin_expect(!lanes_set(found), false)) {
            put(counter, batch, i, weights);
            continue;
        }
        __m256i counts = load(bucket->counts);
        if (weights)
            counts = _mm256_add_epi64(
                counts, _mm256_and_si256(found, _mm256_set1_epi64x((long long)weights[i])));
        else
            counts = _mm256_sub_epi64(counts, found);
        _mm256_store_si256((__m256i *)bucket->counts, counts);
    }
}

static void count(struct counter *counter, const struct mixed *batch, const uint64_t *weights)
{
    if (batch->has_zero_key) /* which would be found in every free way */
        grouping_steps_scalar.count(counter, batch, weights);
    else if (weights)
        count_of(counter, batch, weights, true);
    else if (counter->used > NEARBY_KEYS)
        count_of(counter, batch, NULL, true);
    else
        count_of(counter, batch, NULL, false);
}

static size_t join(const struct founder_cache *shared, const void *values, size_t count)
{
    static const _Alignas(VECTOR_BYTES) uint64_t ones[FOUNDER_WAYS][FOUNDER_WAYS] = {
        {1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
    const struct founder_cache cache = *shared; /* in registers, whatever the stores alias */
    __m256d tolerance = _mm256_set1_pd(cache.tolerance);
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        double value = element_load_double(values, i);
        struct founder_line *line = &cache.lines[founder_cache_place(&cache, value)];
        unsigned near = (unsigned)_mm256_movemask_pd(
            are_near(_mm256_set1_pd(value), _mm256_load_pd(line->values), tolerance));
        if (!near)
            return i;
        /* A whole vector, so that the store's address need not wait for the comparison. */
        _mm256_store_si256((__m256i *)line->joined,
                           _mm256_add_epi64(load(line->joined), load(ones[_tzcnt_u64(near)])));
    }
    return count;
}

const struct grouping_steps grouping_steps_avx2 = {
    mark_equal, mark_matching, count_adjacent, count_marks, mix, count, join};
