/*
 * Piles take pages from one pool as they fill. No pass counts them beforehand, so neither skewed
 * values nor values that change meanwhile can overrun one. A repeat takes two words and stands
 * for at least two elements, so the pool need not be larger than the array.
 */
#include "values/partitions.h"

#include "values/grouping_steps.h"

enum {
    /* Ends with the address of the previous page's end. 31 lines, so pages share no cache set. */
    PAGE_BYTES = 31 * 64,
    PAGE_PAYLOAD = PAGE_BYTES - 16,
    PARTITION_VALUES = 16384,
    MOST_PARTITIONS = 2048,
    SIEVE_BYTES_PER_VALUE = 16,
    FIRST_BUCKETS = 1024,
};

static size_t piles_bytes(const struct partitions *partitions)
{
    return 2 * sizeof(struct pile) * partitions->mixer.places;
}

bool partitions_open(struct partitions *partitions, const struct kernel_tools *tools, size_t width,
                     uint64_t capacity)
{
    size_t count = capacity / PARTITION_VALUES + 1;
    count = count < MOST_PARTITIONS ? count : MOST_PARTITIONS;
    *partitions = (struct partitions){
        .tools = tools,
        .width = width,
        .mixer = mixer_draw(partitions, count),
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

SPECIALISED void deal(size_t width, struct partitions *partitions, const struct mixed *batch,
                      const uint64_t *weights)
{
    struct pile *singles = partitions->singles;
    uint64_t salt = partitions->mixer.salt, most = UINT64_MAX >> (64 - 8 * width);
    size_t count = batch->count;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        uint64_t value = batch->keys[i] ^ salt, weight = weights ? weights[i] : 1;
        while (weight > 1) {
            uint64_t part = weight < most ? weight : most;
            char *room = extend(partitions, &partitions->repeats[batch->places[i]], 2 * width);
            element_store(width, room, 0, value);
            element_store(width, room, 1, part);
            weight -= part;
        }
        if (weight)
            element_store(width, extend(partitions, &singles[batch->places[i]], width), 0, value);
    }
}

void partitions_add(struct partitions *partitions, const void *values, const uint64_t *weights,
                    size_t count)
{
    struct mixed batch;
    grouping_steps_for(partitions->tools)->mix(&partitions->mixer, values, count, &batch);
    if (weights)
        partitions->width == 8 ? deal(8, partitions, &batch, weights)
                               : deal(4, partitions, &batch, weights);
    else
        partitions->width == 8 ? deal(8, partitions, &batch, NULL)
                               : deal(4, partitions, &batch, NULL);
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
 * Values here tend to occur once, and a byte proves that more cheaply than a table entry: a value
 * that is alone in marking its byte is unique. Only the others go to the counter.
 */
struct sieve {
    uint8_t *marks;
    uint64_t factor;
    unsigned shift;
};

enum { MARKED_ONCE = 1, MARKED_OFTEN = 3 };

SPECIALISED uint8_t *mark_of(struct sieve sieve, uint64_t value)
{
    return &sieve.marks[value * sieve.factor >> sieve.shift];
}

static size_t sieve_bytes(struct sieve sieve)
{
    return (size_t)1 << (64 - sieve.shift);
}

SPECIALISED void mark_singles(size_t width, const struct pile *pile, struct sieve sieve)
{
    for (struct page page = newest_page(pile), older; page.start; page = older) {
        older = older_page(page);
        /* Pages lie anywhere in the pool, where the processor cannot foresee them. */
        const char *ahead = older.start ? older.start : page.start;
        __builtin_prefetch(ahead + PAGE_PAYLOAD);
#pragma GCC unroll 4
        for (size_t at = 0; at < page.bytes; at += width) {
            __builtin_prefetch(ahead + at);
            uint8_t *mark = mark_of(sieve, element_load(width, page.start + at, 0));
            *mark = (uint8_t)(*mark * 2 + MARKED_ONCE);
        }
    }
}

SPECIALISED bool count_repeats(size_t width, const struct pile *pile, struct sieve sieve,
                               struct counter *counter, uint64_t *room)
{
    _Static_assert(PAGE_PAYLOAD / 8 <= BATCH_VALUES, "a page of repeats is one batch");
    uint64_t *values = room, *weights = room + BATCH_VALUES;
    for (struct page page = newest_page(pile); page.start; page = older_page(page)) {
        size_t count = page.bytes / (2 * width);
        for (size_t i = 0; i < count; i++) {
            values[i] = element_load(width, page.start, 2 * i);
            weights[i] = element_load(width, page.start, 2 * i + 1);
            *mark_of(sieve, values[i]) = MARKED_OFTEN;
        }
        if (!counter_add(counter, values, weights, count))
            return false;
    }
    return true;
}

/* A bit for each value that shares its mark. */
SPECIALISED uint64_t caught_by(size_t width, struct sieve sieve, const char *values, size_t count)
{
    uint64_t mask = 0;
#pragma GCC unroll 8
    for (size_t i = count; i-- > 0;)
        mask = mask * 2 + (*mark_of(sieve, element_load(width, values, i)) > MARKED_ONCE);
    return mask;
}

SPECIALISED bool count_singles(size_t width, const struct pile *pile, struct sieve sieve,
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
            for (uint64_t mask = caught_by(width, sieve, block, length); mask; mask &= mask - 1)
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

SPECIALISED bool count_all(size_t width, const struct partitions *partitions, struct sieve sieve,
                           struct counter *counter, struct count_summary *summary)
{
    uint64_t room[BATCH_VALUES + PAGE_PAYLOAD / 4];
    for (size_t i = 0; i < partitions->mixer.places; i++) {
        mark_singles(width, &partitions->singles[i], sieve);
        if (!count_repeats(width, &partitions->repeats[i], sieve, counter, room) ||
            !count_singles(width, &partitions->singles[i], sieve, counter, room, summary))
            return false;
        counter_drain(counter, summary);
        memset(sieve.marks, 0, sieve_bytes(sieve));
    }
    return true;
}

bool partitions_count(const struct partitions *partitions, struct count_summary *summary)
{
    const struct kernel_tools *tools = partitions->tools;
    uint64_t typical = partitions->capacity / partitions->mixer.places + 1;
    struct sieve sieve = {
        .factor = mixer_seed(&sieve) | 1,
        .shift = (unsigned)__builtin_clzll(typical * SIEVE_BYTES_PER_VALUE * 3 / 2) + 1,
    };
    sieve.marks = tools->acquire(sieve_bytes(sieve));
    if (!sieve.marks)
        return false;
    struct counter counter;
    bool counted = counter_open(&counter, tools, FIRST_BUCKETS) &&
                   (partitions->width == 8 ? count_all(8, partitions, sieve, &counter, summary)
                                           : count_all(4, partitions, sieve, &counter, summary));
    counter_close(&counter);
    tools->release(sieve.marks, sieve_bytes(sieve));
    return counted;
}
