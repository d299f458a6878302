/* Zeros fit every type, so each test here looks only at what is not zero. */
#include "values/guess.h"

/* Of the values that are not zero, how many pass a test. */
struct share {
    size_t passed, seen;
};

static bool reaches(struct share share, size_t percent)
{
    return share.seen && 100 * share.passed >= percent * share.seen;
}

static void note(struct share *share, uint64_t value, bool passed)
{
    share->seen += value != 0;
    share->passed += value != 0 && passed;
}

int64_t guess_common(const void *sample, size_t count, size_t width)
{
    int64_t candidate = 0;
    size_t lead = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t value = passes_integer_at(sample, i, width);
        candidate = lead ? candidate : value;
        lead = value == candidate ? lead + 1 : lead - 1;
    }
    return candidate;
}

static bool is_printable(unsigned byte)
{
    return byte - ' ' < 95 || byte - '\t' < 5;
}

/* The length of the character at `text`, in UTF-8, or 0 if none is there. */
static size_t character_length(const unsigned char *text, size_t bytes)
{
    if (text[0] < 0xc2 || text[0] > 0xf4)
        return is_printable(text[0]);
    size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    for (size_t i = 1; i < length; i++)
        if (i >= bytes || (text[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

/* Characters must also stand side by side: small integers are often printable, one by one. */
static bool is_text(const unsigned char *sample, size_t bytes)
{
    size_t filled = 0, characters = 0, words = 0;
    bool in_word = false;
    for (size_t i = 0; i < bytes;) {
        size_t length = character_length(sample + i, bytes - i);
        filled += length ? length : sample[i] != 0;
        characters += length;
        words += length && !in_word;
        in_word = length != 0;
        i += length ? length : 1;
        if (filled - characters > bytes / 10)
            return false;
    }
    return reaches((struct share){characters, filled}, 90) && characters >= 3 * words;
}

/* An executable that is not position-independent lies so low that integers look the same. */
static bool is_address(uint64_t word, const struct guess_tools *tools)
{
    bool inside = false;
    for (size_t i = 0; i < sizeof tools->addresses / sizeof *tools->addresses; i++)
        inside |= word >= tools->addresses[i].start && word < tools->addresses[i].end;
    return inside && (word > UINT32_MAX || word % 8 == 0);
}

/* Magnitudes from about 1e-12 to 1e12, infinity and the usual NaN. */
static bool is_likely_float(uint32_t bits)
{
    uint32_t magnitude = bits & INT32_MAX;
    return (magnitude >> 23) - (127 - 40) <= 80 || magnitude == 0 ||
           (magnitude | 1 << 22) == 0x7fc00000;
}

/* From about 1e-60 to 1e60, likewise. */
static bool is_likely_double(uint64_t bits)
{
    uint64_t magnitude = bits & INT64_MAX;
    return (magnitude >> 52) - (1023 - 200) <= 400 || magnitude == 0 ||
           (magnitude | (uint64_t)1 << 51) == 0x7ff8000000000000;
}

struct word_shares {
    struct share addresses, doubles, low_floats, high_floats;
    struct share like_halves; /* as floats, they are of about the same magnitude */
};

static struct word_shares classify_words(const void *sample, size_t count,
                                         const struct guess_tools *tools)
{
    struct word_shares shares = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t word = PASSES_LOAD(uint64_t, sample, i);
        uint32_t low = (uint32_t)word, high = (uint32_t)(word >> 32);
        note(&shares.addresses, word, is_address(word, tools));
        note(&shares.doubles, word, is_likely_double(word));
        note(&shares.low_floats, low, is_likely_float(low));
        note(&shares.high_floats, high, is_likely_float(high));
        int exponents_apart = (int)(low >> 23 & 0xff) - (int)(high >> 23 & 0xff);
        note(&shares.like_halves, low && high, exponents_apart * exponents_apart <= 12 * 12);
    }
    return shares;
}

/*
 * Two floats look like a double, but the low half of a real double is zero or noise. That of a
 * decimal such as 9.81 or 0.3 can pass for a float, though seldom for one like its neighbour.
 */
static bool are_floats(const struct word_shares *shares, size_t max_width)
{
    if (shares->doubles.seen < 4 && reaches(shares->doubles, 100))
        return false;
    if (reaches(shares->doubles, 85) && shares->like_halves.seen &&
        !reaches(shares->like_halves, 70) && max_width == 8)
        return false;
    return reaches(shares->low_floats, 90) && 4 * shares->low_floats.seen >= shares->doubles.seen &&
           (reaches(shares->high_floats, 90) || !shares->high_floats.seen);
}

static size_t significant_bits(int64_t value)
{
    return 63 - (size_t)__builtin_clrsbll(value);
}

/* The upper half of an integer is usually much emptier than the lower. */
static bool has_lighter_upper_halves(const void *sample, size_t count, size_t width)
{
    size_t lower = 0, upper = 0;
    for (size_t i = 0; i < count; i++) {
        lower += significant_bits(passes_integer_at(sample, 2 * i, width / 2));
        upper += significant_bits(passes_integer_at(sample, 2 * i + 1, width / 2));
    }
    /* A handful of values can fall on one side by chance. */
    return 10 * upper < 7 * lower && (lower - upper >= 64 || !upper);
}

static size_t count_distinct(const void *sample, size_t count, size_t width, size_t limit,
                             struct dictionary *scratch)
{
    dictionary_begin(scratch, width, limit);
    dictionary_add(scratch, sample, count);
    return scratch->distinct;
}

/* Cutting real elements in two doubles the distinct values; cutting pairs of elements does not. */
static bool recurs_whole(const void *sample, size_t count, size_t width, struct dictionary *scratch)
{
    size_t limit = count * 7 / 8 < 1024 ? count * 7 / 8 : 1024;
    size_t wholes = count_distinct(sample, count, width, limit, scratch);
    return wholes <= limit &&
           2 * count_distinct(sample, 2 * count, width / 2, 2 * wholes, scratch) > 3 * wholes;
}

/* Small integers in a cycle, such as i % 200, recur in pairs and fours too. */
static bool packs_smaller_integers(const void *sample, size_t bytes, size_t width)
{
    for (size_t part = width / 2; part > 1; part /= 2)
        if (has_lighter_upper_halves(sample, bytes / part, part))
            return true;
    return false;
}

static size_t integer_width(const void *sample, size_t bytes, size_t width,
                            struct dictionary *scratch)
{
    while (width > 1 && !has_lighter_upper_halves(sample, bytes / width, width) &&
           (packs_smaller_integers(sample, bytes, width) ||
            !recurs_whole(sample, bytes / width, width, scratch)))
        width /= 2;
    return width;
}

struct guess guess_element(const void *sample, size_t bytes, size_t max_width,
                           const struct guess_tools *tools)
{
    struct word_shares shares = classify_words(sample, bytes / 8, tools);
    if (!shares.doubles.seen)
        return (struct guess){GUESS_BLANK, max_width};
    if (reaches(shares.addresses, 20) && max_width == 8)
        return (struct guess){GUESS_POINTER, 8};
    /* Round floats such as 10.0f, "\0\0 A", have no words of three letters. */
    if (is_text(sample, bytes))
        return (struct guess){GUESS_TEXT, 1};
    if (max_width >= 4 && are_floats(&shares, max_width))
        return (struct guess){GUESS_FLOAT, 4};
    if (max_width == 8 && reaches(shares.doubles, 85))
        return (struct guess){GUESS_FLOAT, 8};
    return (struct guess){GUESS_INTEGER, integer_width(sample, bytes, max_width, tools->scratch)};
}

struct column_shape {
    bool varies;
    size_t width; /* of the smallest integer that holds its values: 1, 2 or 4 */
};

static struct column_shape shape_of(const void *sample, size_t bytes, size_t offset, size_t stride)
{
    int32_t first = PASSES_LOAD(int32_t, sample, offset / 4), varying = 0, magnitude = 0;
    for (; offset + 4 <= bytes; offset += stride) {
        int32_t word = PASSES_LOAD(int32_t, sample, offset / 4);
        varying |= word ^ first;
        magnitude |= word ^ word >> 31;
    }
    return (struct column_shape){varying != 0, magnitude > UINT16_MAX  ? 4
                                               : magnitude > UINT8_MAX ? 2
                                                                       : 1};
}

/* A small constant counts as narrow, so that a counter's period makes no difference. */
static size_t spare_bytes(struct column_shape shape)
{
    return shape.width == 4 && !shape.varies ? 4 : 4 - shape.width;
}

/* Whether `period` bytes are several records of `stride`: their fields must look alike. */
static bool divides_alike(const void *sample, size_t bytes, size_t period, size_t stride)
{
    size_t spare_lost = 0, spare_together = 0;
    for (size_t field = 0; field < stride; field += 4) {
        struct column_shape together = shape_of(sample, bytes, field, stride);
        struct column_shape first = shape_of(sample, bytes, field, period);
        size_t lost = 0;
        for (size_t offset = field; offset < period; offset += stride) {
            struct column_shape shape = shape_of(sample, bytes, offset, period);
            if (together.width < 4 &&
                (shape.varies != first.varies || (shape.varies && shape.width != first.width)))
                return false;
            lost += spare_bytes(shape) > spare_bytes(together)
                        ? spare_bytes(shape) - spare_bytes(together)
                        : 0;
            spare_together += spare_bytes(together);
        }
        /* A word that is constant in many places, but not the same, has values with a period. */
        spare_lost += lost < 4 ? lost : 4;
    }
    return spare_together && spare_together >= 3 * spare_lost;
}

/* Fields such as i % 3 or i * 0.1 make the bytes repeat best at a multiple of the record's size. */
static size_t stride_within(const void *sample, size_t bytes, size_t period)
{
    size_t stride = 4;
    while (stride < period && (period % stride || !divides_alike(sample, bytes, period, stride)))
        stride += 4;
    return stride == 4 ? 0 : stride;
}

/*
 * Bytes one record apart differ less often than at any other distance but its multiples. Take the
 * shortest distance that is nearly as good as the best.
 */
size_t guess_stride(const void *sample, size_t bytes, const struct passes *kernels)
{
    size_t longest = bytes / 4 < GUESS_MAX_STRIDE ? bytes / 4 : GUESS_MAX_STRIDE;
    size_t span = bytes - longest, fewest = span;
    size_t differing[GUESS_MAX_STRIDE / 4 + 1];
    for (size_t stride = 4; stride <= longest; stride += 4) {
        size_t count = span - kernels->equal_bytes(sample, (const char *)sample + stride, span);
        differing[stride / 4] = count;
        fewest = count < fewest ? count : fewest;
    }
    for (size_t stride = 4; stride <= longest; stride += 4)
        if (differing[stride / 4] <= fewest + fewest / 12 + span / 128)
            return stride_within(sample, bytes, stride);
    return 0;
}
