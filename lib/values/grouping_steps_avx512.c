/* The inner loops of grouping, in AVX-512. */
#include "values/grouping_steps.h"
#include "values/lanes_avx512.h"

enum { READ_AHEAD_BYTES = 4096 };

/* Memory then works while a chunk is counted. A prefetch beyond the array cannot fault. */
SPECIALISED __m512i load_and_read_ahead(const char *elements)
{
    __builtin_prefetch((const void *)((uintptr_t)elements + READ_AHEAD_BYTES));
    return _mm512_loadu_si512(elements);
}

SPECIALISED void mark_equal_of(size_t width, struct comparison comparison, uint64_t *masks)
{
    size_t step = comparison.repeated ? 0 : LANES_BYTES;
    for (size_t block = 0; block < comparison.blocks; block++) {
        uint64_t mask = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < BLOCK_ELEMENTS; i += LANES_BYTES / width) {
            mask |= lanes_equal(width, load_and_read_ahead(comparison.elements),
                                _mm512_loadu_si512(comparison.others))
                    << i;
            comparison.elements += LANES_BYTES;
            comparison.others += step;
        }
        masks[block] = mask;
    }
}

static void mark_equal(const struct comparison *comparison, size_t width, uint64_t *masks)
{
    FOR_WIDTH(width, mark_equal_of, *comparison, masks);
}

SPECIALISED size_t count_adjacent_of(size_t width, const char *elements)
{
    size_t count = 0;
#pragma GCC unroll 8
    for (const char *at = elements; at < elements + width * BATCH_VALUES; at += LANES_BYTES)
        count += lanes_count(
            lanes_equal(width, load_and_read_ahead(at), _mm512_loadu_si512(at - width)));
    return count;
}

static size_t count_adjacent(const char *elements, size_t width)
{
    return FOR_WIDTH(width, count_adjacent_of, elements);
}

/* Eight lanes of mixer_place. */
static void mix(const struct mixer *mixer, const void *values, size_t count, struct mixed *batch)
{
    __m512i salt = _mm512_set1_epi64((long long)mixer->salt);
    __m512i low_factor = _mm512_set1_epi64(mixer->low_factor);
    __m512i high_factor = _mm512_set1_epi64(mixer->high_factor);
    __m512i places = _mm512_set1_epi64(mixer->places), least_keys = _mm512_set1_epi64(-1);
    size_t i = 0;
#pragma GCC unroll 2
    for (; i + 8 <= count; i += 8) {
        __m512i keys = _mm512_loadu_si512((const char *)values + i * 8) ^ salt;
        __m512i sum = _mm512_add_epi64(_mm512_mul_epu32(keys, low_factor),
                                       _mm512_mul_epu32(_mm512_srli_epi64(keys, 32), high_factor));
        __m512i hash =
            _mm512_mul_epu32(sum ^ _mm512_srli_epi64(sum, 32), _mm512_set1_epi64(MIXER_SPREAD));
        least_keys = _mm512_min_epu64(least_keys, keys);
        _mm512_store_si512(&batch->keys[i], keys);
        _mm512_store_si512(&batch->places[i],
                           _mm512_srli_epi64(_mm512_mul_epu32(hash, places), 32));
    }
    mixer_finish(*mixer, values, i, count, batch);
    batch->has_zero_key |= _mm512_testn_epi64_mask(least_keys, least_keys) != 0;
}

/* These are no quicker in wider vectors. */

static void mark_matching(const struct comparison *comparison, double tolerance, uint64_t *masks)
{
    grouping_steps_avx2.mark_matching(comparison, tolerance, masks);
}

static uint64_t count_marks(const uint64_t *masks, size_t blocks)
{
    return grouping_steps_avx2.count_marks(masks, blocks);
}

static void count(struct counter *counter, const struct mixed *batch, const uint64_t *weights)
{
    grouping_steps_avx2.count(counter, batch, weights);
}

static size_t join(const struct founder_cache *cache, const void *values, size_t count)
{
    return grouping_steps_avx2.join(cache, values, count);
}

const struct grouping_steps grouping_steps_avx512 = {
    mark_equal, mark_matching, count_adjacent, count_marks, mix, count, join};
