#include "values/founder_cache.h"

#include <float.h>

#include "values/histogram.h"

enum {
    FEWEST_LINE_BITS = 6,
    OCTAVE_BITS = 7, /* lines for values in 128 powers of two are enough */
    ELEMENTS_PER_LINE = 4,
    LINE_BYTES = sizeof(struct founder_line) + FOUNDER_WAYS * sizeof(uint64_t),
    FLOAT_ZERO_BITS = DBL_MANT_DIG - FLT_MANT_DIG, /* at the end of a float made double */
};

static size_t line_count(const struct founder_cache *cache)
{
    return (size_t)1 << (64 - cache->line_shift);
}

static size_t bytes_of(const struct founder_cache *cache)
{
    return line_count(cache) * LINE_BYTES;
}

bool founder_cache_open(struct founder_cache *cache, const struct grouping_request *request,
                        const struct kernel_tools *tools, size_t most_bytes)
{
    /* From a quarter of the tolerance to all of it: values that match one founder span under 18. */
    unsigned shift = 63 - (unsigned)__builtin_clzll((uint64_t)(request->tolerance * 0x1p52) | 1);
    unsigned unused = request->type_size == sizeof(float) ? FLOAT_ZERO_BITS : 0;
    shift = shift > unused ? shift : unused;
    size_t most_lines = most_bytes / LINE_BYTES;
    if (most_lines > request->count / ELEMENTS_PER_LINE)
        most_lines = request->count / ELEMENTS_PER_LINE;
    unsigned line_bits = FEWEST_LINE_BITS;
    while (line_bits < DBL_MANT_DIG - 1 - shift + OCTAVE_BITS && most_lines >> (line_bits + 1))
        line_bits++;
    *cache = (struct founder_cache){
        .tolerance = request->tolerance,
        .stretch_shift = shift,
        .line_shift = 64 - line_bits,
        .stretch_mask = ((uint64_t)1 << shift) - ((uint64_t)1 << unused),
    };
    cache->lines = tools->acquire(bytes_of(cache));
    if (cache->lines)
        cache->indexes = (void *)(cache->lines + line_count(cache));
    return cache->lines;
}

void founder_cache_close(struct founder_cache *cache, const struct kernel_tools *tools)
{
    if (cache->lines)
        tools->release(cache->lines, bytes_of(cache));
    cache->lines = NULL;
}

static void empty_line(struct founder_cache *cache, size_t place, struct histogram *histogram)
{
    struct founder_line *line = &cache->lines[place];
    for (size_t way = 0; way < FOUNDER_WAYS && line->values[way] != 0; way++)
        histogram_add(histogram, cache->indexes[place][way], line->joined[way]);
    *line = (struct founder_line){0};
}

void founder_cache_flush(struct founder_cache *cache, struct histogram *histogram)
{
    for (size_t place = 0; place < line_count(cache); place++)
        empty_line(cache, place, histogram);
}

/*
 * Keeps, oldest first, the founders that any value from `inner` to `outer` matches. The values that
 * match a founder form an interval around it, so the ends decide.
 */
static size_t keep_matched(struct founder *founders, size_t count, double inner, double outer,
                           double tolerance)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct founder founder = founders[i];
        bool between = (founder.value < inner) != (founder.value < outer);
        if (!between && !element_matches(inner, founder.value, tolerance) &&
            !element_matches(outer, founder.value, tolerance))
            continue;
        size_t place = kept++;
        for (; place > 0 && founders[place - 1].index > founder.index; place--)
            founders[place] = founders[place - 1];
        founders[place] = founder;
    }
    return kept;
}

bool founder_cache_fill(struct founder_cache *cache, const struct founders *founders, double value,
                        struct histogram *histogram, uint64_t *index)
{
    /* Among denormals a stretch is wider than the tolerance, so they are not cached. */
    bool cached = __builtin_fabs(value) >= DBL_MIN;
    uint64_t varying = cached ? cache->stretch_mask : 0;
    double inner = element_as_double(8, element_bits_of(value) & ~varying);
    double outer = element_as_double(8, element_bits_of(value) | varying);
    struct founder nearby[FOUNDERS_MOST_NEARBY];
    size_t count = founders_find(founders, inner, outer, 1, nearby);
    count = keep_matched(nearby, count, inner, outer, cache->tolerance);

    if (cached && count) {
        size_t place = founder_cache_place(cache, value);
        empty_line(cache, place, histogram);
        for (size_t way = 0; way < count && way < FOUNDER_WAYS; way++) {
            cache->lines[place].values[way] = nearby[way].value;
            cache->indexes[place][way] = nearby[way].index;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (element_matches(value, nearby[i].value, cache->tolerance)) {
            *index = nearby[i].index;
            return true;
        }
    }
    return false;
}
