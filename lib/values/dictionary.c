/* An open-addressed table, at most a quarter full. A slot with no count is empty. */
#include "values/dictionary.h"

#include "values/mixer.h"
#include "values/passes.h"

enum { STRETCH = 64 }; /* bytes that are counted in one step if their elements are all equal */

void dictionary_begin(struct dictionary *dictionary, size_t width, size_t limit)
{
    dictionary->width = width;
    dictionary->limit = limit;
    dictionary->distinct = 0;
    dictionary->slot_bits = 2;
    while (((size_t)1 << dictionary->slot_bits) < 4 * limit)
        dictionary->slot_bits++;
    memset(dictionary->slots, 0, sizeof *dictionary->slots << dictionary->slot_bits);
}

SPECIALISED bool count_value(struct dictionary *dictionary, unsigned slot_bits, uint64_t bits,
                             uint64_t count)
{
    size_t index = (bits * MIXER_GOLDEN) >> (64 - slot_bits);
    struct value_count *slot = &dictionary->slots[index];
    while (__builtin_expect(slot->bits != bits || !slot->count, 0)) {
        if (!slot->count) {
            if (++dictionary->distinct > dictionary->limit)
                return false;
            slot->bits = bits;
            break;
        }
        index = (index + 1) & (((size_t)1 << slot_bits) - 1);
        slot = &dictionary->slots[index];
    }
    slot->count += count;
    return true;
}

SPECIALISED bool is_one_value(const char *stretch, size_t width)
{
    uint64_t first = PASSES_LOAD(uint64_t, stretch, 0), differences = 0;
    for (size_t i = 1; i < STRETCH / 8; i++)
        differences |= first ^ PASSES_LOAD(uint64_t, stretch, i);
    return !differences && first == PASSES_LOAD(uint64_t, stretch + width, 0);
}

SPECIALISED void add(struct dictionary *dictionary, const char *piece, size_t count, size_t width)
{
    unsigned slot_bits = dictionary->slot_bits;
    size_t stretch = STRETCH / width;
    for (size_t i = 0; i < count;) {
        size_t end = i + stretch < count ? i + stretch : count;
        size_t step = end - i == stretch && is_one_value(piece + i * width, width) ? stretch : 1;
        for (; i < end; i += step) {
            uint64_t bits = passes_truncate(passes_integer_at(piece, i, width), width);
            if (!count_value(dictionary, slot_bits, bits, step))
                return;
        }
    }
}

void dictionary_add(struct dictionary *dictionary, const void *piece, size_t count)
{
    if (!dictionary_is_complete(dictionary))
        return;
    if (dictionary->width == 1)
        add(dictionary, piece, count, 1);
    else if (dictionary->width == 2)
        add(dictionary, piece, count, 2);
    else if (dictionary->width == 4)
        add(dictionary, piece, count, 4);
    else
        add(dictionary, piece, count, 8);
}

/* Several sets of counters, so that equal neighbours do not wait for each other. */
enum { SHORT_RANGE = 2048, LANES = 4 };

SPECIALISED void count_directly(size_t width, const void *piece, size_t count, int64_t minimum,
                                uint16_t (*counts)[LANES])
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
#pragma GCC unroll 4
        for (size_t lane = 0; lane < LANES; lane++)
            counts[passes_integer_at(piece, i + lane, width) - minimum][lane]++;
    for (; i < count; i++)
        counts[passes_integer_at(piece, i, width) - minimum][i % LANES]++;
}

void dictionary_add_within(struct dictionary *dictionary, const void *piece, size_t count,
                           int64_t minimum, int64_t maximum)
{
    uint64_t range = (uint64_t)maximum - (uint64_t)minimum;
    if (!range || range >= SHORT_RANGE || count < 2 * range || count / LANES >= UINT16_MAX ||
        !dictionary_is_complete(dictionary)) {
        dictionary_add(dictionary, piece, count);
        return;
    }
    uint16_t counts[SHORT_RANGE][LANES];
    memset(counts, 0, (range + 1) * sizeof *counts);
    FOR_WIDTH(dictionary->width, count_directly, piece, count, minimum, counts);
    for (size_t i = 0; i <= range; i++) {
        uint64_t sum = 0;
        for (size_t lane = 0; lane < LANES; lane++)
            sum += counts[i][lane];
        if (sum && !count_value(dictionary, dictionary->slot_bits,
                                passes_truncate(minimum + (int64_t)i, dictionary->width), sum))
            return;
    }
}

static bool ranks_before(struct value_count a, struct value_count b)
{
    return a.count != b.count ? a.count > b.count : a.bits < b.bits;
}

size_t dictionary_top(const struct dictionary *dictionary, struct value_count *top, size_t wanted)
{
    size_t found = 0;
    for (size_t i = 0; i < (size_t)1 << dictionary->slot_bits; i++) {
        struct value_count value = dictionary->slots[i];
        if (!value.count)
            continue;
        size_t place = found < wanted ? found++ : wanted;
        for (; place > 0 && ranks_before(value, top[place - 1]); place--)
            if (place < wanted)
                top[place] = top[place - 1];
        if (place < wanted)
            top[place] = value;
    }
    return found;
}
