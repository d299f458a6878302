/* The scan's kernels against plain models, on seeded data in pieces of every size and alignment. */
#include <math.h>
#include <stdlib.h>

#include "unit/tap.h"
#include "values/statistics.h"

enum { ROUNDS = 1500, MOST_BYTES = 20000 };

static uint64_t seed = 4;
static char storage[MOST_BYTES + 64];
static struct dictionary dictionary;
static struct statistics statistics;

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
    default:
        return below(200) ? previous : float_bits(odd[below(sizeof odd / sizeof *odd)], width);
    }
}

static char *generate(size_t count, size_t width)
{
    char *data = storage + below(32);
    unsigned style = (unsigned)below(7);
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        element_store(width, data, i, bits = draw(style, i, width, bits));
    return data;
}

static bool integers_agree(const struct passes *passes, const char *data, size_t count,
                           size_t width)
{
    struct integer_summary got = {.step = 3, .previous = 1, INT64_MAX, INT64_MIN}, want = got;
    size_t cut = below(count + 1);
    passes->integers(data, cut, width, &got);
    passes->integers(data + cut * width, count - cut, width, &got);
    for (size_t i = 0; i < count; i++) {
        int64_t value = passes_extend(element_load(width, data, i), width);
        want.minimum = value < want.minimum ? value : want.minimum;
        want.maximum = value > want.maximum ? value : want.maximum;
        want.commons += !value;
        want.repeats += value == want.previous;
        want.steps += passes_extend((uint64_t)want.previous + 3, width) == value;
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
    passes->floats(data, count, width, &got);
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
    size_t bytes = count * width, equal = 0;
    for (size_t i = 0; i < bytes; i++)
        equal += data[i] == data[i + width];
    return passes->equal_bytes(data, data + width, bytes) == equal &&
           passes->hash(data, bytes, count) == passes_scalar.hash(data, bytes, count);
}

static bool dictionary_agrees(const struct passes *passes, const char *data, size_t count,
                              size_t width)
{
    (void)passes;
    enum { LIMIT = 120 };
    struct value_count model[LIMIT + 1], top;
    size_t distinct = 0;
    uint64_t most = 0;
    for (size_t i = 0; i < count && distinct <= LIMIT; i++) {
        size_t at = 0;
        while (at < distinct && model[at].bits != element_load(width, data, i))
            at++;
        if (at == distinct)
            model[distinct++] = (struct value_count){element_load(width, data, i), 0};
        most = ++model[at].count > most ? model[at].count : most;
    }
    dictionary_begin(&dictionary, width, LIMIT);
    dictionary_add(&dictionary, data, count);
    return dictionary.distinct == distinct &&
           (distinct > LIMIT || !dictionary_top(&dictionary, &top, 1) || top.count == most);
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
    for (int avx2 = 0; avx2 <= !!__builtin_cpu_supports("avx2"); avx2++) {
        int round = 0;
        for (; round < ROUNDS; round++) {
            size_t width = (size_t)1 << below(4);
            size_t count = below(round % 4 ? 100 : MOST_BYTES / width);
            if (!agrees(passes_choose(avx2), generate(count, width), count, width))
                break;
        }
        ok(round == ROUNDS, "%s, %s: %d rounds agree", name, avx2 ? "AVX2" : "scalar", round);
    }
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
    check("integers", integers_agree);
    check("floats and runs", floats_agree);
    check("equal bytes and hashes", bytes_agree);
    check("dictionary", dictionary_agrees);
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
