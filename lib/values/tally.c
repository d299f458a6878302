#include "values/tally.h"

enum {
    FIRST_BUCKETS = 1024,
    DIRECT_ENTRIES_PER_VALUE = 8, /* with more, clearing and reading them outweighs hashing */
};

static size_t direct_entries(const struct tally *tally)
{
    return (size_t)1 << 8 * tally->width;
}

void tally_open(struct tally *tally, const struct kernel_tools *tools, size_t width,
                uint64_t capacity)
{
    memset(tally, 0, offsetof(struct tally, values));
    tally->tools = tools;
    tally->width = width;
    tally->capacity = tally->room = capacity;
    if (width <= 2 && direct_entries(tally) / DIRECT_ENTRIES_PER_VALUE <= capacity) {
        tally->direct = tools->acquire(direct_entries(tally) * sizeof *tally->direct);
        tally->method = tally->direct ? TALLY_DIRECT : TALLY_FAILED;
    } else {
        size_t buckets = capacity / 2 < FIRST_BUCKETS ? capacity / 2 + 1 : FIRST_BUCKETS;
        tally->method = counter_open(&tally->counter, tools, buckets) ? TALLY_HASHED : TALLY_FAILED;
    }
}

void tally_close(struct tally *tally)
{
    if (tally->direct)
        tally->tools->release(tally->direct, direct_entries(tally) * sizeof *tally->direct);
    counter_close(&tally->counter);
    partitions_close(&tally->partitions);
}

static enum tally_method move_to_partitions(struct tally *tally)
{
    struct counter *counter = &tally->counter;
    if (!partitions_open(&tally->partitions, tally->tools, tally->width, tally->capacity))
        return TALLY_FAILED;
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
            partitions_add(&tally->partitions, values, weights, count);
            count = 0;
        }
    }
    partitions_add(&tally->partitions, values, weights, count);
    counter_close(counter);
    return TALLY_PARTITIONED;
}

/* `values` are 8 bytes wide here. */
static void add_batch(struct tally *tally, const void *values, const uint64_t *weights,
                      size_t count)
{
    if (tally->method == TALLY_HASHED && counter_outgrows_cache(&tally->counter))
        tally->method = move_to_partitions(tally);
    switch (tally->method) {
    case TALLY_DIRECT:
        for (size_t i = 0; i < count; i++)
            tally->direct[element_load(8, values, i)] += weights ? weights[i] : 1;
        break;
    case TALLY_HASHED:
        if (!counter_add(&tally->counter, values, weights, count))
            tally->method = TALLY_FAILED;
        break;
    case TALLY_PARTITIONED:
        partitions_add(&tally->partitions, values, weights, count);
        break;
    case TALLY_FAILED:
        break;
    }
}

SPECIALISED void add_each(size_t width, struct tally *tally, const void *values, size_t count)
{
    if (width == 8) {
        add_batch(tally, values, NULL, count);
    } else if (tally->method == TALLY_DIRECT) {
        uint64_t *direct = tally->direct;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            direct[element_load(width, values, i)]++;
    } else {
        uint64_t widened[BATCH_VALUES];
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            widened[i] = element_load(width, values, i);
        add_batch(tally, widened, NULL, count);
    }
}

void tally_add_each(struct tally *tally, const void *values, size_t count)
{
    if (!count || count > tally->room)
        return;
    tally->room -= count;
    FOR_WIDTH(tally->width, add_each, tally, values, count);
}

void tally_flush(struct tally *tally)
{
    add_batch(tally, tally->values, tally->weights, tally->queued);
    tally->queued = 0;
}

bool tally_count(struct tally *tally, struct count_summary *summary)
{
    tally_flush(tally);
    switch (tally->method) {
    case TALLY_DIRECT:
        for (size_t value = 0; value < direct_entries(tally); value++)
            count_summary_note(summary, value, tally->direct[value]);
        return true;
    case TALLY_HASHED:
        counter_drain(&tally->counter, summary);
        return true;
    case TALLY_PARTITIONED:
        return partitions_count(&tally->partitions, summary);
    default:
        return false;
    }
}
