#include "values/histogram.h"

enum {
    FIRST_BUCKETS = 1024,
    READ_AHEAD_BYTES = 6144,
    DIRECT_ENTRIES_PER_VALUE = 8, /* with more, clearing and reading them outweighs hashing */
};

static size_t direct_entries(const struct histogram *histogram)
{
    return (size_t)1 << 8 * histogram->width;
}

void histogram_open(struct histogram *histogram, const struct kernel_tools *tools, size_t width,
                    uint64_t capacity)
{
    memset(histogram, 0, offsetof(struct histogram, values));
    histogram->tools = tools;
    histogram->width = width;
    histogram->capacity = histogram->room = capacity;
    if (width <= 2 && direct_entries(histogram) / DIRECT_ENTRIES_PER_VALUE <= capacity) {
        histogram->direct = tools->acquire(direct_entries(histogram) * sizeof *histogram->direct);
        histogram->method = histogram->direct ? HISTOGRAM_DIRECT : HISTOGRAM_FAILED;
    } else {
        size_t buckets = capacity / 2 < FIRST_BUCKETS ? capacity / 2 + 1 : FIRST_BUCKETS;
        histogram->method =
            counter_open(&histogram->counter, tools, buckets) ? HISTOGRAM_HASHED : HISTOGRAM_FAILED;
    }
}

void histogram_close(struct histogram *histogram)
{
    if (histogram->direct)
        histogram->tools->release(histogram->direct,
                                  direct_entries(histogram) * sizeof *histogram->direct);
    if (histogram->few)
        histogram->tools->release(histogram->few, sizeof *histogram->few);
    counter_close(&histogram->counter);
    partitions_close(&histogram->partitions);
}

static enum histogram_method move_to_partitions(struct histogram *histogram)
{
    struct counter *counter = &histogram->counter;
    if (!partitions_open(&histogram->partitions, histogram->tools, histogram->width,
                         histogram->capacity))
        return HISTOGRAM_FAILED;
    uint64_t values[BATCH_VALUES] = {counter->mixer.salt};
    uint64_t weights[BATCH_VALUES] = {counter->zero_key_count};
    size_t count = 1;
    for (size_t place = 0; place < counter->mixer.places; place++) {
        for (size_t way = 0; way < COUNTER_WAYS; way++) {
            values[count] = counter->buckets[place].keys[way] ^ counter->mixer.salt;
            weights[count] = counter->buckets[place].counts[way];
            count += weights[count] != 0;
        }
        if (count > BATCH_VALUES - COUNTER_WAYS) {
            partitions_add(&histogram->partitions, values, weights, count);
            count = 0;
        }
    }
    partitions_add(&histogram->partitions, values, weights, count);
    counter_close(counter);
    return HISTOGRAM_PARTITIONED;
}

/* `values` are 8 bytes wide here. */
static void add_batch(struct histogram *histogram, const void *values, const uint64_t *weights,
                      size_t count)
{
    if (histogram->method == HISTOGRAM_HASHED && counter_outgrows_cache(&histogram->counter))
        histogram->method = move_to_partitions(histogram);
    switch (histogram->method) {
    case HISTOGRAM_DIRECT:
        for (size_t i = 0; i < count; i++)
            histogram->direct[element_load(8, values, i)] += weights ? weights[i] : 1;
        break;
    case HISTOGRAM_HASHED:
        if (!counter_add(&histogram->counter, values, weights, count))
            histogram->method = HISTOGRAM_FAILED;
        break;
    case HISTOGRAM_PARTITIONED:
        partitions_add(&histogram->partitions, values, weights, count);
        break;
    case HISTOGRAM_FAILED:
        break;
    }
}

void histogram_expect(struct histogram *histogram, uint64_t distinct)
{
    if (histogram->method != HISTOGRAM_HASHED)
        return;
    if (distinct > 2 * COUNTER_CACHED_BUCKETS * COUNTER_MOST_KEYS_PER_BUCKET)
        histogram->method = move_to_partitions(histogram);
    else if (!counter_reserve(&histogram->counter, distinct))
        histogram->method = HISTOGRAM_FAILED;
}

static void close_dictionary(struct histogram *histogram)
{
    struct dictionary *few = histogram->few;
    for (size_t i = 0; i < few->distinct; i++) {
        struct value_count value = dictionary_value(few, i);
        histogram->room += value.count;
        histogram_add(histogram, value.bits, value.count);
    }
    histogram->tools->release(few, sizeof *few);
    histogram->few = NULL;
    histogram->has_many = true;
}

static void add_to_dictionary(struct histogram *histogram, const void *values, size_t count)
{
    _Static_assert(DICTIONARY_QUICK_VALUES + BATCH_VALUES <= DICTIONARY_MAX_VALUES,
                   "it stays complete");
    if (!histogram->few) {
        histogram->few = histogram->tools->acquire(sizeof *histogram->few);
        if (!histogram->few) {
            histogram->method = HISTOGRAM_FAILED;
            return;
        }
        dictionary_begin(histogram->few, histogram->width, DICTIONARY_MAX_VALUES);
    }
    struct dictionary_hints hints = {passes_for(histogram->tools->vectors), INT64_MIN, INT64_MAX,
                                     (uintptr_t)values + READ_AHEAD_BYTES};
    dictionary_add_hinted(histogram->few, values, count, &hints);
    if (histogram->few->distinct > DICTIONARY_QUICK_VALUES)
        close_dictionary(histogram);
}

SPECIALISED void add_each(size_t width, struct histogram *histogram, const void *values,
                          size_t count)
{
    if (width == 8) {
        add_batch(histogram, values, NULL, count);
    } else if (histogram->method == HISTOGRAM_DIRECT) {
        uint64_t *direct = histogram->direct;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            direct[element_load(width, values, i)]++;
    } else {
        uint64_t widened[BATCH_VALUES];
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            widened[i] = element_load(width, values, i);
        add_batch(histogram, widened, NULL, count);
    }
}

void histogram_add_each(struct histogram *histogram, const void *values, size_t count)
{
    if (!count || count > histogram->room)
        return;
    histogram->room -= count;
    if (histogram->method == HISTOGRAM_HASHED && histogram->capacity >= HISTOGRAM_LONG &&
        !histogram->has_many)
        add_to_dictionary(histogram, values, count);
    else
        FOR_WIDTH(histogram->width, add_each, histogram, values, count);
}

void histogram_flush(struct histogram *histogram)
{
    add_batch(histogram, histogram->values, histogram->weights, histogram->queued);
    histogram->queued = 0;
}

bool histogram_count(struct histogram *histogram, struct count_summary *summary)
{
    if (histogram->few)
        close_dictionary(histogram);
    histogram_flush(histogram);
    switch (histogram->method) {
    case HISTOGRAM_DIRECT:
        for (size_t value = 0; value < direct_entries(histogram); value++)
            count_summary_note(summary, value, histogram->direct[value]);
        return true;
    case HISTOGRAM_HASHED:
        counter_drain(&histogram->counter, summary);
        return true;
    case HISTOGRAM_PARTITIONED:
        return partitions_count(&histogram->partitions, summary);
    default:
        return false;
    }
}
