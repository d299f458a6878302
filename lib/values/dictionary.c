/*
 * An open-addressed table, at most a quarter full. A slot with no count is empty, and its bits are
 * those of no value that is looked for there first.
 */
#include "values/dictionary.h"

#include "values/mixer.h"

enum {
    LINE = 64, /* bytes that are counted in one step if their elements are all equal */
    LOW_BITS = DICTIONARY_MAX_VALUES - 1,
    MOST_PENDING = 1 << 22, /* elements, so that no counter overflows */
};

void dictionary_begin(struct dictionary *dictionary, size_t width, size_t limit)
{
    dictionary->width = width;
    dictionary->limit = limit;
    dictionary->distinct = 0;
    dictionary->pending.is_clear = false;
    dictionary->pending.elements = 0;
    dictionary->slot_bits = 2;
    while (((size_t)1 << dictionary->slot_bits) < 4 * limit)
        dictionary->slot_bits++;
    memset(dictionary->slots, 0, sizeof *dictionary->slots << dictionary->slot_bits);
    dictionary->slots[0].bits = 1;
}

static size_t home_of(uint64_t bits, unsigned slot_bits)
{
    return (bits * MIXER_GOLDEN) >> (64 - slot_bits);
}

/* False once it has given up. Out of line, so that the loops have all the registers. */
__attribute__((noinline)) static bool count_value(struct dictionary *dictionary, uint64_t bits,
                                                  uint64_t count)
{
    size_t index = home_of(bits, dictionary->slot_bits);
    while (dictionary->slots[index].count && dictionary->slots[index].bits != bits)
        index = (index + 1) & (((size_t)1 << dictionary->slot_bits) - 1);
    struct value_count *slot = &dictionary->slots[index];
    if (!slot->count) {
        if (dictionary->distinct < DICTIONARY_FEW_VALUES)
            dictionary->earliest[dictionary->distinct] = slot;
        if (++dictionary->distinct > dictionary->limit)
            return false;
        slot->bits = bits;
    }
    slot->count += count;
    return true;
}

void dictionary_add_again(struct dictionary *dictionary, uint64_t bits, uint64_t count)
{
    if (count && dictionary_is_complete(dictionary))
        count_value(dictionary, bits, count);
}

/* A prefetch cannot fault, wherever it points. */
SPECIALISED void prefetch(uintptr_t upcoming, size_t offset)
{
    if (upcoming)
        __builtin_prefetch((const void *)(upcoming + offset), 0, 2);
}

/* ---- Any values */

SPECIALISED bool is_one_value(size_t width, const char *line)
{
    uint64_t first = PASSES_LOAD(uint64_t, line, 0);
    uint64_t differences = first ^ PASSES_LOAD(uint64_t, line, LINE / 8 - 1);
    if (differences | (first ^ PASSES_LOAD(uint64_t, line + width, 0)))
        return false;
    for (size_t i = 1; i < LINE / 8 - 1; i++)
        differences |= first ^ PASSES_LOAD(uint64_t, line, i);
    return !differences;
}

SPECIALISED bool look_up(struct dictionary *dictionary, unsigned slot_bits, uint64_t bits,
                         uint64_t count)
{
    struct value_count *slot = &dictionary->slots[home_of(bits, slot_bits)];
    if (__builtin_expect(slot->bits != bits, false))
        return count_value(dictionary, bits, count);
    slot->count += count;
    return true;
}

SPECIALISED void add_by_hash(size_t width, struct dictionary *dictionary, const char *piece,
                             size_t count, uintptr_t upcoming)
{
    unsigned slot_bits = dictionary->slot_bits;
    size_t at = 0, bytes = count * width, per_line = LINE / width;
    for (; at + LINE <= bytes; at += LINE) {
        prefetch(upcoming, at);
        if (is_one_value(width, piece + at)) {
            if (!look_up(dictionary, slot_bits, element_load(width, piece + at, 0), per_line))
                return;
            continue;
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < per_line; i++)
            if (!look_up(dictionary, slot_bits, element_load(width, piece + at, i), 1))
                return;
    }
    for (; at < bytes; at += width)
        if (!look_up(dictionary, slot_bits, element_load(width, piece + at, 0), 1))
            return;
}

static void add_any(struct dictionary *dictionary, const void *piece, size_t count,
                    uintptr_t upcoming)
{
    dictionary_settle(dictionary);
    if (dictionary_is_complete(dictionary))
        FOR_WIDTH(dictionary->width, add_by_hash, dictionary, piece, count, upcoming);
}

void dictionary_add(struct dictionary *dictionary, const void *piece, size_t count)
{
    add_any(dictionary, piece, count, 0);
}

/* ---- Values in a short range */

void dictionary_settle(struct dictionary *dictionary)
{
    if (!dictionary->pending.elements)
        return;
    dictionary->pending.elements = 0;
    uint64_t first = (uint64_t)dictionary->pending.minimum;
    for (uint64_t i = 0; i <= (uint64_t)dictionary->pending.maximum - first; i++) {
        uint64_t bits = passes_truncate((int64_t)(first + i), dictionary->width), sum = 0;
        uint32_t *counts = dictionary->pending.counts[bits & LOW_BITS];
        for (size_t lane = 0; lane < DICTIONARY_LANES; lane++)
            sum += counts[lane];
        memset(counts, 0, DICTIONARY_LANES * sizeof *counts);
        dictionary_add_again(dictionary, bits, sum);
    }
}

/* Stays within the counters even if another thread writes the piece. */
SPECIALISED void add_by_low_bits(size_t width, uint32_t (*counts)[DICTIONARY_LANES],
                                 const char *piece, size_t count, uintptr_t upcoming)
{
    size_t at = 0, bytes = count * width, per_line = LINE / width;
    for (; at + LINE <= bytes; at += LINE) {
        prefetch(upcoming, at);
#pragma GCC unroll 64
        for (size_t i = 0; i < per_line; i++)
            counts[element_load(width, piece + at, i) & LOW_BITS][i % DICTIONARY_LANES]++;
    }
    for (; at < bytes; at += width)
        counts[element_load(width, piece + at, 0) & LOW_BITS][at / width % DICTIONARY_LANES]++;
}

static void add_in_range(struct dictionary *dictionary, const void *piece, size_t count,
                         struct dictionary_hints hints)
{
    if (dictionary->pending.elements + count > MOST_PENDING)
        dictionary_settle(dictionary);
    if (!dictionary->pending.is_clear)
        memset(dictionary->pending.counts, 0, sizeof dictionary->pending.counts);
    dictionary->pending.is_clear = true;
    dictionary->pending.minimum = hints.minimum;
    dictionary->pending.maximum = hints.maximum;
    dictionary->pending.elements += count;
    FOR_WIDTH(dictionary->width, add_by_low_bits, dictionary->pending.counts, piece, count,
              hints.upcoming);
}

/* ---- A few values */

/* Counts nothing, and returns false, unless all of the elements are among the earliest values. */
static bool add_if_known(struct dictionary *dictionary, const void *piece, size_t count,
                         const struct passes *kernels)
{
    struct tally tallies[DICTIONARY_FEW_VALUES / PASSES_TALLY_WAYS] = {0};
    size_t known = 0;
    uint64_t found = 0;
    for (struct tally *tally = tallies; known < dictionary->distinct && found < count; tally++) {
        size_t ways = 0;
        for (; ways < PASSES_TALLY_WAYS && known < dictionary->distinct; ways++)
            tally->values[ways] = dictionary->earliest[known++]->bits;
        kernels->tally(piece, count, dictionary->width, tally);
        while (ways--)
            found += tally->counts[ways];
    }
    for (size_t i = 0; i < known && found == count; i++)
        dictionary->earliest[i]->count +=
            tallies[i / PASSES_TALLY_WAYS].counts[i % PASSES_TALLY_WAYS];
    return found == count;
}

bool dictionary_add_hinted(struct dictionary *dictionary, const void *piece, size_t count,
                           struct dictionary_hints hints)
{
    size_t distinct = dictionary->distinct;
    bool are_few = distinct <= hints.kernels->most_tallied && distinct <= DICTIONARY_FEW_VALUES;
    if (!dictionary_is_complete(dictionary))
        return true;
    if (are_few && add_if_known(dictionary, piece, count, hints.kernels))
        return false;
    /* A range with no more values than the limit cannot make it give up unnoticed. */
    if (!are_few && (uint64_t)hints.maximum - (uint64_t)hints.minimum < dictionary->limit &&
        count <= MOST_PENDING) {
        add_in_range(dictionary, piece, count, hints);
        return true;
    }
    add_any(dictionary, piece, count, hints.upcoming);
    return dictionary->distinct != distinct;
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
