/*
 * Piles take pages from one pool as they fill. No pass counts them beforehand, so neither skewed
 * values nor values that change meanwhile can overrun one. A repeat takes two words and stands
 * for at least two elements, so the pool need not be larger than the array.
 *
 * A value times the odd factor, as a fraction of 1, is multiplied by the number of partitions. The
 * whole part is its partition. The fractional part is kept in its stead: a hash that can be undone.
 */
#include "values/partitions.h"

#include "values/grouping_steps.h"

enum {
    /* Ends with the address of the previous page's end. 31 lines, so pages share no cache set. */
    PAGE_BYTES = 31 * 64,
    PAGE_PAYLOAD = PAGE_BYTES - 16,
    PARTITION_VALUES = 16384,
    MOST_PARTITIONS = 2047,
    BLOOM_VALUES_PER_WORD = 4,
    BLOOM_MARK_BITS = 3, /* marks for each word of the filter, as a power of 2 */
    FIRST_BUCKETS = 1024,
};

static size_t piles_bytes(const struct partitions *partitions)
{
    return 2 * sizeof(struct pile) * partitions->count;
}

bool partitions_open(struct partitions *partitions, const struct kernel_tools *tools, size_t width,
                     uint64_t capacity)
{
    size_t count = capacity / PARTITION_VALUES | 1;
    count = count < MOST_PARTITIONS ? count : MOST_PARTITIONS;
    *partitions = (struct partitions){
        .tools = tools,
        .width = width,
        .count = count,
        .factor = mixer_seed(partitions) | 1,
        .pool_bytes = (capacity * width / PAGE_PAYLOAD + 2 * count + 1) * PAGE_BYTES,
        .capacity = capacity,
    };
    partitions->singles = tools->acquire(piles_bytes(partitions));
    if (!partitions->singles)
        return false;
    partitions->repeats = partitions->singles + count;
    partitions->pool = partitions->free_page = tools->acquire(partitions->pool_bytes);
    return partitions->pool;
}

void partitions_close(struct partitions *partitions)
{
    if (partitions->singles)
        partitions->tools->release(partitions->singles, piles_bytes(partitions));
    if (partitions->pool)
        partitions->tools->release(partitions->pool, partitions->pool_bytes);
    *partitions = (struct partitions){0};
}

/* ---- Dealing */

SPECIALISED char *extend(struct partitions *partitions, struct pile *pile, size_t bytes)
{
    char *room = pile->next;
    if (__builtin_expect(room == pile->end, false)) {
        room = partitions->free_page;
        partitions->free_page += PAGE_BYTES;
        memcpy(room + PAGE_PAYLOAD, &pile->end, sizeof pile->end);
        pile->end = room + PAGE_PAYLOAD;
    }
    pile->next = room + bytes;
    __builtin_prefetch(room + 16, 1);
    return room;
}

SPECIALISED void deal(size_t width, struct partitions *partitions, const void *values,
                      const uint64_t *weights, size_t count)
{
    struct pile *singles = partitions->singles;
    size_t spare = 64 - 8 * width, places = partitions->count;
    uint64_t factor = partitions->factor << spare, most = UINT64_MAX >> spare;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        unsigned __int128 product =
            (unsigned __int128)(element_load(8, values, i) * factor) * places;
        uint64_t hash = (uint64_t)product >> spare, weight = weights ? weights[i] : 1;
        size_t place = (size_t)(product >> 64);
        while (weight > 1) {
            uint64_t part = weight < most ? weight : most;
            char *room = extend(partitions, &partitions->repeats[place], 2 * width);
            element_store(width, room, 0, hash);
            element_store(width, room, 1, part);
            weight -= part;
        }
        if (weight)
            element_store(width, extend(partitions, &singles[place], width), 0, hash);
    }
}

void partitions_add(struct partitions *partitions, const void *values, const uint64_t *weights,
                    size_t count)
{
    if (weights)
        partitions->width == 8 ? deal(8, partitions, values, weights, count)
                               : deal(4, partitions, values, weights, count);
    else
        partitions->width == 8 ? deal(8, partitions, values, NULL, count)
                               : deal(4, partitions, values, NULL, count);
}

/* ---- Counting */

/* The filled part of one page, and so a place in a walk through a pile. NULL ends the walk. */
struct page {
    const char *start;
    size_t bytes;
};

static struct page newest_page(const struct pile *pile)
{
    if (!pile->end)
        return (struct page){0};
    return (struct page){pile->end - PAGE_PAYLOAD, (size_t)(PAGE_PAYLOAD + pile->next - pile->end)};
}

static struct page older_page(struct page page)
{
    const char *end;
    memcpy(&end, page.start + PAGE_PAYLOAD, sizeof end);
    return (struct page){end ? end - PAGE_PAYLOAD : NULL, PAGE_PAYLOAD};
}

/*
 * Values here tend to occur once, and a Bloom filter in the nearest cache proves that more cheaply
 * than a table. A value that the filter may have met before sets a mark. One whose mark stays clear
 * is unique, and only the others go to the counter.
 */
struct bloom {
    uint64_t *words;
    uint8_t *marks;
    const uint64_t *patterns; /* of the bits that a value sets in its word */
    unsigned shift;           /* of a hash's top 32 bits, to leave the number of its word */
};

SPECIALISED size_t top_of(size_t width, const char *hashes, size_t index)
{
    return element_load(4, hashes + (index + 1) * width - 4, 0);
}

SPECIALISED uint8_t *mark_of(size_t width, struct bloom bloom, const char *hashes, size_t index)
{
    return &bloom.marks[top_of(width, hashes, index) >> (bloom.shift - BLOOM_MARK_BITS)];
}

static size_t bloom_words(struct bloom bloom)
{
    return (size_t)1 << (32 - bloom.shift);
}

static size_t bloom_bytes(struct bloom bloom)
{
    return bloom_words(bloom) * (sizeof *bloom.words + (1 << BLOOM_MARK_BITS));
}

/* Adds values to the filter. A bit for each that it may have met before. */
SPECIALISED uint64_t filter(size_t width, struct bloom bloom, const char *values, size_t count)
{
    uint64_t mask = 0;
#pragma GCC unroll 8
    for (size_t i = count; i-- > 0;) {
        uint64_t *word = &bloom.words[top_of(width, values, i) >> bloom.shift], before = *word;
        uint64_t after = *word = before | bloom.patterns[(uint8_t)values[(i + 1) * width - 3]];
        /* mask = 2 * mask + (before < after), for which compilers take twice as many steps. */
        __asm__("cmp %2, %1; adc %0, %0" : "+r"(mask) : "r"(before), "r"(after) : "cc");
    }
    return ~mask & UINT64_MAX >> (BLOCK_ELEMENTS - count);
}

SPECIALISED void mark_singles(size_t width, const struct pile *pile, struct bloom bloom)
{
    for (struct page page = newest_page(pile), older; page.start; page = older) {
        older = older_page(page);
        /* Pages lie anywhere in the pool, where the processor cannot foresee them. */
        const char *ahead = older.start ? older.start : page.start;
        __builtin_prefetch(ahead + PAGE_PAYLOAD);
        for (size_t left = page.bytes / width, at = 0, length; left; left -= length) {
            for (size_t line = 0; line < BLOCK_ELEMENTS * width; line += 64)
                __builtin_prefetch(ahead + at + line);
            const char *block = page.start + at;
            length = left < BLOCK_ELEMENTS ? left : BLOCK_ELEMENTS;
            at += length * width;
            for (uint64_t mask = filter(width, bloom, block, length); mask; mask &= mask - 1)
                *mark_of(width, bloom, block, (size_t)__builtin_ctzll(mask)) = 1;
        }
    }
}

SPECIALISED bool count_repeats(size_t width, const struct pile *pile, struct bloom bloom,
                               struct counter *counter, uint64_t *room)
{
    _Static_assert(PAGE_PAYLOAD / 8 <= BATCH_VALUES, "a page of repeats is one batch");
    uint64_t *values = room, *weights = room + BATCH_VALUES;
    for (struct page page = newest_page(pile); page.start; page = older_page(page)) {
        size_t count = page.bytes / (2 * width);
        for (size_t i = 0; i < count; i++) {
            values[i] = element_load(width, page.start, 2 * i);
            weights[i] = element_load(width, page.start, 2 * i + 1);
            *mark_of(width, bloom, page.start, 2 * i) = 1;
        }
        if (!counter_add(counter, values, weights, count))
            return false;
    }
    return true;
}

/* A bit for each value whose mark is set. */
SPECIALISED uint64_t caught_by(size_t width, struct bloom bloom, const char *values, size_t count)
{
    uint64_t mask = 0;
#pragma GCC unroll 8
    for (size_t i = count; i-- > 0;)
        mask = mask * 2 + *mark_of(width, bloom, values, i);
    return mask;
}

SPECIALISED bool count_singles(size_t width, const struct pile *pile, struct bloom bloom,
                               struct counter *counter, uint64_t *values,
                               struct count_summary *summary)
{
    size_t kept = 0;
    uint64_t unique = 0;
    for (struct page page = newest_page(pile); page.start; page = older_page(page)) {
        size_t count = page.bytes / width;
        unique += count;
        for (size_t first = 0; first < count; first += BLOCK_ELEMENTS) {
            const char *block = page.start + first * width;
            size_t length = count - first < BLOCK_ELEMENTS ? count - first : BLOCK_ELEMENTS;
            for (uint64_t mask = caught_by(width, bloom, block, length); mask; mask &= mask - 1)
                values[kept++] = element_load(width, block, (size_t)__builtin_ctzll(mask));
        }
        for (; kept >= BATCH_VALUES; kept -= BATCH_VALUES, unique -= BATCH_VALUES)
            if (!counter_add(counter, values + kept - BATCH_VALUES, NULL, BATCH_VALUES))
                return false;
    }
    unique -= kept;
    summary->distinct += unique;
    if (unique && !summary->largest)
        summary->largest = 1;
    return counter_add(counter, values, NULL, kept);
}

SPECIALISED bool count_all(size_t width, const struct partitions *partitions, struct bloom bloom,
                           struct counter *counter, struct count_summary *summary)
{
    uint64_t room[BATCH_VALUES + PAGE_PAYLOAD / 4];
    for (size_t i = 0; i < partitions->count; i++) {
        mark_singles(width, &partitions->singles[i], bloom);
        if (!count_repeats(width, &partitions->repeats[i], bloom, counter, room) ||
            !count_singles(width, &partitions->singles[i], bloom, counter, room, summary))
            return false;
        counter_drain(counter, summary);
        memset(bloom.words, 0, bloom_bytes(bloom));
    }
    return true;
}

/* Turns the hashes that a summary has gained back into values. */
static void undo_hashes(const struct partitions *partitions, struct count_summary *summary,
                        size_t first)
{
    /* Each step of Newton's method doubles the bits that are right. */
    uint64_t factor = partitions->factor * partitions->count, inverse = factor;
    while (inverse * factor != 1)
        inverse *= 2 - inverse * factor;
    for (size_t i = first; i < summary->frequent_count; i++)
        summary->frequent[i].value =
            summary->frequent[i].value * inverse & UINT64_MAX >> (64 - 8 * partitions->width);
}

bool partitions_count(const struct partitions *partitions, struct count_summary *summary)
{
    const struct kernel_tools *tools = partitions->tools;
    uint64_t typical = partitions->capacity / partitions->count + 1;
    uint64_t patterns[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        for (size_t quarter = 0; quarter < 4; quarter++)
            patterns[i] |= (uint64_t)1 << (16 * quarter + mixer_scramble(4 * i + quarter) % 16);
    struct bloom bloom = {
        .patterns = patterns,
        .shift = (unsigned)__builtin_clzll(typical / BLOOM_VALUES_PER_WORD * 3 / 2 + 1) - 31,
    };
    bloom.words = tools->acquire(bloom_bytes(bloom));
    if (!bloom.words)
        return false;
    bloom.marks = (uint8_t *)(bloom.words + bloom_words(bloom));
    size_t earlier = summary->frequent_count;
    struct counter counter;
    bool counted = counter_open(&counter, tools, FIRST_BUCKETS) &&
                   (partitions->width == 8 ? count_all(8, partitions, bloom, &counter, summary)
                                           : count_all(4, partitions, bloom, &counter, summary));
    undo_hashes(partitions, summary, earlier);
    counter_close(&counter);
    tools->release(bloom.words, bloom_bytes(bloom));
    return counted;
}
