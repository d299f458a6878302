/* The inner loops of grouping, for any x86-64. */
#include "values/grouping_steps.h"

#include "values/element.h"

SPECIALISED void mark_equal_of(size_t width, struct comparison comparison, uint64_t *masks)
{
    size_t step = !comparison.repeated;
    for (size_t block = 0; block < comparison.blocks; block++) {
        uint64_t mask = 0;
        for (size_t i = (block + 1) * BLOCK_ELEMENTS; i-- > block * BLOCK_ELEMENTS;)
            mask = mask * 2 + (element_load(width, comparison.elements, i) ==
                               element_load(width, comparison.others, i * step));
        masks[block] = mask;
    }
}

static void mark_equal(const struct comparison *comparison, size_t width, uint64_t *masks)
{
    FOR_WIDTH(width, mark_equal_of, *comparison, masks);
}

static void mark_matching(const struct comparison *given, double tolerance, uint64_t *masks)
{
    struct comparison comparison = *given;
    size_t step = !comparison.repeated;
    for (size_t block = 0; block < comparison.blocks; block++) {
        uint64_t mask = 0;
        for (size_t i = (block + 1) * BLOCK_ELEMENTS; i-- > block * BLOCK_ELEMENTS;)
            mask = mask * 2 + element_matches(element_load_double(comparison.elements, i),
                                              element_load_double(comparison.others, i * step),
                                              tolerance);
        masks[block] = mask;
    }
}

SPECIALISED size_t count_adjacent_of(size_t width, const char *elements)
{
    size_t count = 0;
    for (size_t i = 0; i < BATCH_VALUES; i++)
        count += element_load(width, elements, i) == element_load(width, elements - width, i);
    return count;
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

static void mix(const struct mixer *mixer, const void *values, size_t count, struct mixed *batch)
{
    mixer_finish(*mixer, values, 0, count, batch);
}

static void count(struct counter *counter, const struct mixed *batch, const uint64_t *weights)
{
    for (size_t i = 0; i < batch->count; i++) {
        __builtin_prefetch(&counter->buckets[batch->places[i + BATCH_LOOKAHEAD]]);
        counter_put(counter, batch->keys[i], batch->places[i], weights ? weights[i] : 1);
    }
}

static size_t join(const struct founder_cache *cache, const void *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double value = element_load_double(values, i);
        struct founder_line *line = &cache->lines[founder_cache_place(cache, value)];
        unsigned near = 0;
        for (unsigned way = 0; way < FOUNDER_WAYS; way++)
            near |= (unsigned)element_is_near(value, line->values[way], cache->tolerance) << way;
        if (!near)
            return i;
        line->joined[__builtin_ctz(near)]++;
    }
    return count;
}

const struct grouping_steps grouping_steps_scalar = {
    mark_equal, mark_matching, count_adjacent, count_marks, mix, count, join};
