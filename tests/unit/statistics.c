/* The scan's kernels against plain models, on seeded data in pieces of every size and alignment. */
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "unit/missing_vectors.h"
#include "unit/tap.h"
#include "values/statistics.h"

enum { ROUNDS = 1500, MOST_BYTES = 20000, STORAGE_BYTES = 20480, GUARD_BYTES = 4096 };

static uint64_t seed = 4;
static char *storage; /* STORAGE_BYTES, and then a page that cannot be read */
static struct dictionary dictionary;
static struct statistics statistics;
static struct value_count ranked[MOST_BYTES];
static size_t squeezed_readings;

static uint64_t below(uint64_t limit)
{
    return next_random(&seed) % limit;
}

static uint64_t float_bits(double value, size_t width)
{
    float single = (float)value;
    return width == 4 ? element_load(4, &single, 0) : element_bits_of(value);
}

static uint64_t draw(unsigned style, size_t index, size_t width, uint64_t previous)
{
    static const double odd[] = {0, -0.0, NAN, INFINITY, -INFINITY, 0x1p60, 0.1, 1e-310, 1e300};
    switch (style) {
    case 0:
        return next_random(&seed);
    case 1:
        return below(9) - 4;
    case 2:
        return below(50) ? previous : next_random(&seed);
    case 3:
        return 3 * index;
    case 4:
        return float_bits((double)below(100), width);
    case 5:
        return float_bits(100 + (double)index / 50, width);
    case 6:
        return below(40) ? 0 : below(3) ? 1 + below(30) : next_random(&seed) >> below(2) * 63;
    case 7: /* a constant whose halves differ, with exceptions */
        return below(100) ? float_bits(index * width / 4 % 2 ? 2.5 : 7, width)
                          : float_bits((double)below(9), width);
    case 8: /* new values keep turning up */
        return below(1 + index / 40) - 20;
    default:
        return below(200) ? previous : float_bits(odd[below(sizeof odd / sizeof *odd)], width);
    }
}

static char *generate(size_t count, size_t width)
{
    char *data = storage + (below(4) ? below(32) : STORAGE_BYTES - count * width);
    unsigned style = (unsigned)below(10);
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        element_store(width, data, i, bits = draw(style, i, width, bits));
    return data;
}

static bool integers_agree(const struct passes *passes, const char *data, size_t count,
                           size_t width)
{
    struct integer_summary got = {
        .step = 3 * (int64_t)below(2), .previous = 1, INT64_MAX, INT64_MIN};
    struct integer_summary want = got;
    size_t cut = below(count + 1);
    passes->integers(data, cut, width, &got);
    passes->integers(data + cut * width, count - cut, width, &got);
    for (size_t i = 0; i < count; i++) {
        int64_t value = passes_extend(element_load(width, data, i), width);
        want.minimum = value < want.minimum ? value : want.minimum;
        want.maximum = value > want.maximum ? value : want.maximum;
        want.commons += !value;
        want.repeats += value == want.previous;
        want.steps += passes_extend((uint64_t)want.previous + (uint64_t)want.step, width) == value;
        want.previous = value;
    }
    return !memcmp(&got, &want, sizeof got);
}

static bool floats_agree(const struct passes *passes, const char *data, size_t count, size_t width)
{
    if (width < 4)
        return true;
    struct float_summary got = {.minimum = INFINITY, .maximum = -INFINITY}, want = got;
    struct run_summary runs = {.tolerance = 0.01}, model = runs;
    size_t cut = below(count + 1);
    passes->floats(data, cut, width, &got);
    passes->floats(data + cut * width, count - cut, width, &got);
    passes->runs(data, count, width, &runs);
    for (size_t i = 0; i < count; i++) {
        double value = element_as_double(width, element_load(width, data, i));
        if (!element_matches(value, model.anchor, 0.01)) {
            model.anchor = value;
            model.breaks++;
        }
        want.has_nan |= isnan(value) != 0;
        if (isnan(value))
            continue;
        want.minimum = fmin(want.minimum, value);
        want.maximum = fmax(want.maximum, value);
        want.fractional |= floor(value) != value;
        want.needs_double |= (float)value != value;
    }
    return got.minimum == want.minimum && got.maximum == want.maximum &&
           got.has_nan == want.has_nan && got.fractional == want.fractional &&
           got.needs_double == want.needs_double && runs.breaks == model.breaks;
}

static bool bytes_agree(const struct passes *passes, const char *data, size_t count, size_t width)
{
    size_t bytes = count ? (count - 1) * width : 0, equal = 0;
    for (size_t i = 0; i < bytes; i++)
        equal += data[i] == data[i + width];
    return passes->equal_bytes(data, data + width, bytes) == equal &&
           passes->hash(data, bytes, count) == passes_scalar.hash(data, bytes, count);
}

static bool counts_agree(const struct passes *passes, const char *data, size_t count, size_t width)
{
    struct value_counts got = {.counts = {1, 2, 3, 4}};
    for (size_t way = 1; way < PASSES_COUNTED_VALUES; way++)
        got.values[way] = count ? element_load(width, data, below(count)) : 0;
    struct value_counts want = got;
    passes->count_values(data, count, width, &got);
    for (size_t way = 0; way < PASSES_COUNTED_VALUES; way++)
        for (size_t i = 0; i < count; i++)
            want.counts[way] += element_load(width, data, i) == want.values[way];
    return !memcmp(&got, &want, sizeof got);
}

static bool squeeze_agrees(const struct passes *passes, const char *data, size_t count,
                           size_t width)
{
    size_t words = count * width / 8, wanted = 0;
    uint64_t background = words ? element_load(8, data, below(words)) : 0;
    uint64_t *got = malloc(8 * words + 1); /* so that a sanitizer sees an overrun */
    size_t kept = passes->squeeze(data, words, background, got, 0);
    bool same = true;
    for (size_t i = 0; i < words; i++)
        if (!i || element_load(8, data, i) != background ||
            element_load(8, data, i - 1) != background)
            same &= wanted < kept && got[wanted++] == element_load(8, data, i);
    free(got);
    return same && kept == wanted;
}

static int compare_words(const void *left, const void *right)
{
    uint64_t a = element_load(8, left, 0), b = element_load(8, right, 0);
    return (a > b) - (a < b);
}

static int compare_counts(const void *left, const void *right)
{
    const struct value_count *a = left, *b = right;
    return a->count != b->count ? compare_words(&b->count, &a->count)
                                : compare_words(&a->bits, &b->bits);
}

/* By sorting. Returns how many values there are, and leaves them in `ranked`. */
static size_t rank_values(const char *data, size_t count, size_t width)
{
    static uint64_t sorted[MOST_BYTES];
    for (size_t i = 0; i < count; i++)
        sorted[i] = element_load(width, data, i);
    qsort(sorted, count, sizeof *sorted, compare_words);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (!i || sorted[i] != sorted[i - 1])
            ranked[distinct++] = (struct value_count){sorted[i], 0};
        ranked[distinct - 1].count++;
    }
    qsort(ranked, distinct, sizeof *ranked, compare_counts);
    return distinct;
}

/* Pieces are added in either way, and now and then so often that it settles midway. */
static bool dictionary_agrees(const struct passes *passes, const char *data, size_t count,
                              size_t width)
{
    static struct value_count got[DICTIONARY_MAX_VALUES];
    size_t limit = 1 + below(below(2) ? 40 : DICTIONARY_MAX_VALUES), times = below(20) ? 1 : 300;
    struct integer_summary range = {.minimum = INT64_MAX, .maximum = INT64_MIN};
    dictionary_begin(&dictionary, width, limit);
    for (size_t time = 0; time < times; time++)
        for (size_t at = 0, part; at < count; at += part) {
            const char *piece = data + at * width;
            part = 1 + below(count - at);
            passes->integers(piece, part, width, &range);
            struct dictionary_hints hints = {passes, range.minimum, range.maximum, below(2)};
            if (times > 1 || below(5))
                dictionary_add_hinted(&dictionary, piece, part, &hints);
            else
                dictionary_add(&dictionary, piece, part);
        }
    bool was_complete = dictionary_is_complete(&dictionary);
    dictionary_settle(&dictionary);
    size_t distinct = rank_values(data, count, width);
    if (distinct > limit)
        return !was_complete && dictionary.distinct == limit + 1;
    bool same =
        dictionary.distinct == distinct && dictionary_top(&dictionary, got, limit) == distinct;
    for (size_t i = 0; i < distinct && same; i++)
        same = got[i].bits == ranked[i].bits && got[i].count == times * ranked[i].count;
    return same;
}

static bool reading_agrees(const struct reading *got, const char *data, size_t count, size_t width)
{
    struct integer_summary integers = {got->integers.common, .minimum = INT64_MAX, INT64_MIN};
    struct float_summary floats = {.minimum = INFINITY, .maximum = -INFINITY};
    struct run_summary runs = {0.01, passes_float_at(data, 0, width), 1};
    integers.previous = ~passes_integer_at(data, 0, width);
    passes_scalar.integers(data, count, width, &integers);
    if (got->as_floats) {
        passes_scalar.floats(data, count, width, &floats);
        passes_scalar.runs(data, count, width, &runs);
    }
    return got->elements == count && got->integers.commons == integers.commons &&
           got->integers.repeats == integers.repeats && got->integers.minimum == integers.minimum &&
           got->integers.maximum == integers.maximum && got->floats.minimum == floats.minimum &&
           got->floats.maximum == floats.maximum && got->floats.has_nan == floats.has_nan &&
           got->floats.fractional == floats.fractional &&
           got->floats.needs_double == floats.needs_double &&
           (!got->drifts || got->near_runs.breaks == runs.breaks);
}

/* Whatever was spared, an open reading has the figures of one plain pass over all of the data. */
static bool readings_agree(const struct passes *passes, const char *data, size_t count,
                           size_t width)
{
    size_t bytes = count * width;
    if (bytes < 8)
        return true;
    struct guess_tools tools = {.kernels = passes, .scratch = &dictionary};
    struct statistics_plan plan = {{width >= 4 && below(2) ? GUESS_FLOAT : GUESS_INTEGER, width},
                                   .max_width = bytes % 8 ? width : 8,
                                   .bytes = 1 << 20,
                                   .tolerance = 0.01};
    statistics_begin(&statistics, &plan, data, bytes < 2048 ? bytes : 2048, &tools);
    for (size_t at = 0, piece; at < bytes; at += piece) {
        piece = 8 * (1 + below(below(2) ? 100 : MOST_BYTES / 8));
        piece = piece < bytes - at ? piece : bytes - at;
        statistics_add(&statistics, data + at, piece, at);
    }
    const struct figures *figures = statistics_finish(&statistics);
    bool same = true;
    for (size_t i = 0; i < STATISTICS_WIDTHS; i++)
        if (figures->readings[i].open) {
            same &= reading_agrees(&figures->readings[i], data, bytes >> i, (size_t)1 << i);
            squeezed_readings += statistics.has_background;
        }
    size_t distinct = rank_values(data, count, width);
    return same && figures->distinct == (distinct <= dictionary.limit ? distinct : 0) &&
           !memcmp(figures->top, ranked, figures->top_count * sizeof *ranked);
}

/* However the pieces are cut, each column of the records has the figures of a plain loop. */
static bool columns_agree(const struct passes *passes, const char *data, size_t count, size_t width)
{
    size_t columns = 2 + below(20), bytes = count * width & ~(size_t)7;
    if (bytes < 256)
        return true;
    struct guess_tools tools = {.kernels = passes, .scratch = &dictionary};
    struct statistics_plan plan = {{GUESS_INTEGER, 4}, .max_width = 4, .stride = 4 * columns};
    statistics_begin(&statistics, &plan, data, 64, &tools);
    for (size_t at = 0, piece; at < bytes; at += piece) {
        piece = 8 * (11 + below(900));
        piece = piece < bytes - at ? piece : bytes - at;
        statistics_add(&statistics, data + at, piece, at);
    }
    const struct figures *figures = statistics_finish(&statistics);
    bool same = true, promising = false;
    for (size_t column = 0; column < columns; column++) {
        struct column want = {.reference = (uint32_t)element_load(4, data, column)};
        for (size_t i = column; i < bytes / 4; i += columns) {
            uint32_t word = (uint32_t)element_load(4, data, i);
            want.varying |= word ^ want.reference;
            want.magnitude |= word >> 31 ? ~word : word;
        }
        same &= !memcmp(&want, &figures->columns[column], sizeof want);
        promising |= !want.varying || want.magnitude <= UINT16_MAX;
    }
    return figures->stride ? same : !promising;
}

static void check(const char *name,
                  bool (*agrees)(const struct passes *, const char *, size_t, size_t))
{
    for (enum vectors vectors = VECTORS_NONE; vectors <= vectors_available(); vectors++) {
        int round = 0;
        for (; round < ROUNDS; round++) {
            size_t width = (size_t)1 << below(4);
            size_t count = below(round % 4 ? 100 : MOST_BYTES / width);
            if (!agrees(passes_for(vectors), generate(count, width), count, width))
                break;
        }
        ok(round == ROUNDS, "%s, %s: %d rounds agree", name, vectors_name(vectors), round);
    }
}

/* Multiples of a large Fibonacci number all have one home under the golden factor. */
static void check_collisions(void)
{
    enum { VALUES = 200, TIMES = 100 };
    uint64_t values[VALUES];
    for (size_t i = 0; i < VALUES; i++)
        values[i] = i * 2971215073;
    dictionary_begin(&dictionary, 8, DICTIONARY_MAX_VALUES);
    dictionary_add(&dictionary, values, VALUES);
    uint64_t at_first = dictionary.detours;
    for (size_t time = 1; time < TIMES; time++)
        dictionary_add(&dictionary, values, VALUES);
    bool right = dictionary.distinct == VALUES;
    for (size_t i = 0; i < VALUES && right; i++)
        right = dictionary_value(&dictionary, i).bits == values[i] &&
                dictionary_value(&dictionary, i).count == TIMES;
    ok(right && at_first > VALUES * VALUES / 4 && dictionary.detours < at_first / 10,
       "values that collide get another hash (%lu detours, then %lu)", at_first,
       dictionary.detours);
}

static void check_guess(const char *name, enum guess_kind kind, size_t width)
{
    struct guess_tools tools = {
        &passes_scalar, &dictionary, {{0x400000, 0x4000000}, {0x7f0000000000, 0x7f8000000000}}};
    struct guess guess = guess_element(storage, GUESS_MAX_SAMPLE, 8, &tools);
    ok(guess.kind == kind && guess.width == width, "guesses %s (kind %d, width %zu)", name,
       guess.kind, guess.width);
}

#define GUESS(name, kind, width, value)                                                            \
    do {                                                                                           \
        for (size_t i = 0; i < GUESS_MAX_SAMPLE / (width); i++)                                    \
            element_store(width, storage, i, value);                                               \
        check_guess(name, kind, width);                                                            \
    } while (0)

int main(void)
{
    storage =
        mmap(NULL, STORAGE_BYTES + GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mprotect(storage, STORAGE_BYTES, PROT_READ | PROT_WRITE))
        return EXIT_FAILURE;
    skip_missing_vectors();
    check("integers", integers_agree);
    check("floats and runs", floats_agree);
    check("equal bytes and hashes", bytes_agree);
    check("counts of a few values", counts_agree);
    check("squeezing", squeeze_agrees);
    check("dictionary", dictionary_agrees);
    check_collisions();
    check("readings", readings_agree);
    ok(squeezed_readings > 200, "%zu of those readings had a background", squeezed_readings);
    check("columns", columns_agree);

    GUESS("flags", GUESS_INTEGER, 1, below(2));
    GUESS("samples", GUESS_INTEGER, 2, below(200));
    GUESS("printable integers", GUESS_INTEGER, 4, 'a' + below(26));
    GUESS("signed integers", GUESS_INTEGER, 4, below(2000) - 1000);
    GUESS("a sparse table of hashes", GUESS_INTEGER, 4, below(20) ? 0 : next_random(&seed));
    GUESS("a few wide keys", GUESS_INTEGER, 8, (1 + below(16)) * 0x9e3779b97f4a7c15);
    GUESS("indexes", GUESS_INTEGER, 8, below(100000));
    GUESS("pairs like addresses", GUESS_INTEGER, 4, 20000 + below(20000));
    GUESS("whole floats", GUESS_FLOAT, 4, float_bits((double)below(100), 4));
    GUESS("whole doubles", GUESS_FLOAT, 8, float_bits((double)below(2), 8));
    GUESS("doubles", GUESS_FLOAT, 8, float_bits((double)below(1000000) / 7, 8));
    GUESS("pointers", GUESS_POINTER, 8, 0x7f1234560000 + 16 * below(100000));
    GUESS("low pointers", GUESS_POINTER, 8, 0x1000000 + 16 * below(100000));
    GUESS("text", GUESS_TEXT, 1, below(6) ? 'a' + below(26) : ' ');
    return done_testing();
}
