/*
 * An open-addressed table, at most a quarter full. A slot with no count is empty, and its bits are
 * those of no value that is looked for there first.
 */
#include "values/dictionary.h"

#include "values/mixer.h"

enum {
    LINE = 64, /* bytes that are counted in one step if their elements are all equal */
    MOST_COUNTED = 16,
    FIRST_PATIENCE = 1024,
    FACTORS_TRIED = 32,
    LOW_BITS = DICTIONARY_MAX_VALUES - 1,
    MOST_PENDING = 1 << 22, /* elements, so that no counter overflows */
};

static void clear(struct dictionary *dictionary)
{
    memset(dictionary->bits, 0, sizeof *dictionary->bits << dictionary->slot_bits);
    memset(dictionary->counts, 0, sizeof *dictionary->counts << dictionary->slot_bits);
    dictionary->bits[0] = (uint64_t)1 << 63;
    dictionary->detours = dictionary->distinct = 0;
}

void dictionary_begin(struct dictionary *dictionary, size_t width, size_t limit)
{
    dictionary->width = width;
    dictionary->limit = limit;
    dictionary->factor = MIXER_GOLDEN;
    dictionary->patience = FIRST_PATIENCE;
    dictionary->pending.is_clear = false;
    dictionary->pending.elements = 0;
    dictionary->slot_bits = 2;
    while (((size_t)1 << dictionary->slot_bits) < 4 * limit)
        dictionary->slot_bits++;
    clear(dictionary);
}

struct hash {
    uint64_t factor; /* odd */
    unsigned shift;
};

static struct hash hash_of(const struct dictionary *dictionary)
{
    return (struct hash){dictionary->factor, 64 - dictionary->slot_bits};
}

static size_t home_of(uint64_t bits, struct hash hash)
{
    return bits * hash.factor >> hash.shift;
}

/* False once it has given up. Out of line, so that the loops have all the registers. */
__attribute__((noinline)) static bool count_value(struct dictionary *dictionary, uint64_t bits,
                                                  uint64_t count)
{
    size_t slot = home_of(bits, hash_of(dictionary));
    while (dictionary->counts[slot] && dictionary->bits[slot] != bits) {
        slot = (slot + 1) & (((size_t)1 << dictionary->slot_bits) - 1);
        dictionary->detours++;
    }
    if (!dictionary->counts[slot]) {
        if (++dictionary->distinct > dictionary->limit)
            return false;
        dictionary->slots[dictionary->distinct - 1] = (uint16_t)slot;
        dictionary->bits[slot] = bits;
    }
    dictionary->counts[slot] += count;
    return true;
}

static size_t count_collisions(const struct dictionary *dictionary, struct hash hash)
{
    uint64_t taken[4 * DICTIONARY_MAX_VALUES / 64] = {0};
    size_t collisions = 0;
    for (size_t i = 0; i < dictionary->distinct; i++) {
        size_t slot = home_of(dictionary->moving[i].bits, hash);
        collisions += taken[slot / 64] >> slot % 64 & 1;
        taken[slot / 64] |= (uint64_t)1 << slot % 64;
    }
    return collisions;
}

/* Each detour is a mispredicted branch. Patience doubles, so the search costs less than they do. */
static void seek_better_hash(struct dictionary *dictionary)
{
    size_t distinct = dictionary->distinct;
    for (size_t i = 0; i < distinct; i++)
        dictionary->moving[i] = dictionary_value(dictionary, i);
    struct hash hash = hash_of(dictionary);
    size_t fewest = count_collisions(dictionary, hash);
    for (size_t tried = 0; tried < FACTORS_TRIED && fewest; tried++) {
        hash.factor = mixer_scramble(mixer_seed(dictionary) + dictionary->patience + tried) | 1;
        size_t collisions = count_collisions(dictionary, hash);
        dictionary->factor = collisions < fewest ? hash.factor : dictionary->factor;
        fewest = collisions < fewest ? collisions : fewest;
    }
    dictionary->patience *= 2;
    clear(dictionary);
    for (size_t i = 0; i < distinct; i++)
        count_value(dictionary, dictionary->moving[i].bits, dictionary->moving[i].count);
}

void dictionary_add_again(struct dictionary *dictionary, uint64_t bits, uint64_t count)
{
    if (count && dictionary_is_complete(dictionary))
        count_value(dictionary, bits, count);
}

/* ---- Any values */

SPECIALISED bool is_one_value(size_t width, const char *line)
{
    uint64_t first = PASSES_LOAD(uint64_t, line, 0), differences = 0;
    /* Two comparisons at once, so that the branch is foreseen even among a few values. */
    uint64_t glance = (first ^ PASSES_LOAD(uint64_t, line, LINE / 8 - 1)) |
                      (first ^ PASSES_LOAD(uint64_t, line + width, 0));
    if (__builtin_expect(glance != 0, true))
        return false;
    for (size_t i = 1; i < LINE / 8 - 1; i++)
        differences |= first ^ PASSES_LOAD(uint64_t, line, i);
    return !differences;
}

SPECIALISED bool look_up(struct dictionary *dictionary, struct hash hash, uint64_t bits,
                         uint64_t count)
{
    size_t slot = home_of(bits, hash);
    if (__builtin_expect(dictionary->bits[slot] != bits, false))
        return count_value(dictionary, bits, count);
    dictionary->counts[slot] += count;
    return true;
}

SPECIALISED void add_by_hash(size_t width, struct dictionary *dictionary, const char *piece,
                             size_t count, uintptr_t upcoming)
{
    struct hash hash = hash_of(dictionary);
    size_t at = 0, bytes = count * width, per_line = LINE / width;
    for (; at + LINE <= bytes; at += LINE) {
        __builtin_prefetch((const void *)(upcoming + at));
        if (is_one_value(width, piece + at)) {
            if (!look_up(dictionary, hash, element_load(width, piece + at, 0), per_line))
                return;
            continue;
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < per_line; i++)
            if (!look_up(dictionary, hash, element_load(width, piece + at, i), 1))
                return;
    }
    for (; at < bytes; at += width)
        if (!look_up(dictionary, hash, element_load(width, piece + at, 0), 1))
            return;
}

static void add_any(struct dictionary *dictionary, const void *piece, size_t count,
                    uintptr_t upcoming)
{
    dictionary_settle(dictionary);
    if (!dictionary_is_complete(dictionary))
        return;
    if (dictionary->detours > dictionary->patience &&
        dictionary->distinct <= DICTIONARY_QUICK_VALUES)
        seek_better_hash(dictionary);
    FOR_WIDTH(dictionary->width, add_by_hash, dictionary, piece, count, upcoming);
}

void dictionary_add(struct dictionary *dictionary, const void *piece, size_t count)
{
    add_any(dictionary, piece, count, (uintptr_t)piece);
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
        __builtin_prefetch((const void *)(upcoming + at));
#pragma GCC unroll 64
        for (size_t i = 0; i < per_line; i++)
            counts[element_load(width, piece + at, i) & LOW_BITS][i % DICTIONARY_LANES]++;
    }
    for (; at < bytes; at += width)
        counts[element_load(width, piece + at, 0) & LOW_BITS][at / width % DICTIONARY_LANES]++;
}

static void add_in_range(struct dictionary *dictionary, const void *piece, size_t count,
                         const struct dictionary_hints *hints)
{
    if (dictionary->pending.elements + count > MOST_PENDING)
        dictionary_settle(dictionary);
    if (!dictionary->pending.is_clear)
        memset(dictionary->pending.counts, 0, sizeof dictionary->pending.counts);
    dictionary->pending.is_clear = true;
    dictionary->pending.minimum = hints->minimum;
    dictionary->pending.maximum = hints->maximum;
    dictionary->pending.elements += count;
    FOR_WIDTH(dictionary->width, add_by_low_bits, dictionary->pending.counts, piece, count,
              hints->upcoming);
}

/* ---- A few values */

/* Counts nothing, and returns false, unless all of the elements are among its values. */
static bool add_if_known(struct dictionary *dictionary, const void *piece, size_t count,
                         const struct passes *kernels)
{
    struct value_counts batches[MOST_COUNTED / PASSES_COUNTED_VALUES] = {0};
    size_t known = 0;
    uint64_t found = 0;
    for (struct value_counts *counted = batches; known < dictionary->distinct && found < count;
         counted++) {
        size_t ways = 0;
        for (; ways < PASSES_COUNTED_VALUES && known < dictionary->distinct; ways++)
            counted->values[ways] = dictionary_value(dictionary, known++).bits;
        kernels->count_values(piece, count, dictionary->width, counted);
        while (ways--)
            found += counted->counts[ways];
    }
    for (size_t i = 0; i < known && found == count; i++)
        dictionary->counts[dictionary->slots[i]] +=
            batches[i / PASSES_COUNTED_VALUES].counts[i % PASSES_COUNTED_VALUES];
    return found == count;
}

bool dictionary_add_hinted(struct dictionary *dictionary, const void *piece, size_t count,
                           const struct dictionary_hints *hints)
{
    size_t distinct = dictionary->distinct;
    bool are_few = distinct <= hints->kernels->most_counted / (dictionary->width == 8 ? 2 : 1) &&
                   distinct <= MOST_COUNTED;
    if (!dictionary_is_complete(dictionary))
        return true;
    if (are_few && add_if_known(dictionary, piece, count, hints->kernels))
        return false;
    /* A range with no more values than the limit cannot make it give up unnoticed. */
    if (!are_few && (uint64_t)hints->maximum - (uint64_t)hints->minimum < dictionary->limit &&
        count <= MOST_PENDING) {
        add_in_range(dictionary, piece, count, hints);
        return true;
    }
    add_any(dictionary, piece, count, hints->upcoming);
    return dictionary->distinct != distinct;
}

static bool ranks_before(struct value_count a, struct value_count b)
{
    return a.count != b.count ? a.count > b.count : a.bits < b.bits;
}

size_t dictionary_top(const struct dictionary *dictionary, struct value_count *top, size_t wanted)
{
    size_t found = 0;
    for (size_t i = 0; i < dictionary->distinct; i++) {
        struct value_count value = dictionary_value(dictionary, i);
        size_t place = found < wanted ? found++ : wanted;
        for (; place > 0 && ranks_before(value, top[place - 1]); place--)
            if (place < wanted)
                top[place] = top[place - 1];
        if (place < wanted)
            top[place] = value;
    }
    return found;
}
