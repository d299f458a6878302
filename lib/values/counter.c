#include "values/counter.h"

#include "values/grouping_steps.h"

enum { GROWTH = 4 };

static size_t bytes_of(const struct counter *counter)
{
    return counter->mixer.places * sizeof *counter->buckets;
}

bool counter_open(struct counter *counter, const struct kernel_tools *tools, size_t buckets)
{
    *counter = (struct counter){.tools = tools, .mixer = mixer_draw(counter, buckets)};
    counter->buckets = tools->acquire(bytes_of(counter));
    return counter->buckets;
}

void counter_close(struct counter *counter)
{
    if (counter->buckets)
        counter->tools->release(counter->buckets, bytes_of(counter));
    counter->buckets = NULL;
}

static bool is_crowded(const struct counter *counter, size_t arrivals)
{
    return counter->used + arrivals > (size_t)counter->mixer.places * COUNTER_MOST_KEYS_PER_BUCKET;
}

bool counter_outgrows_cache(const struct counter *counter)
{
    return counter->mixer.places >= COUNTER_CACHED_BUCKETS && is_crowded(counter, BATCH_VALUES);
}

/* The mixer keeps its factors, so keys keep their order and both tables are walked forwards. */
static bool resize(struct counter *counter, uint64_t buckets)
{
    struct counter old = *counter, grown = old;
    if (old.mixer.places < COUNTER_CACHED_BUCKETS && buckets > COUNTER_CACHED_BUCKETS)
        buckets = COUNTER_CACHED_BUCKETS;
    if (buckets > UINT32_MAX)
        return false;
    grown.mixer.places = (uint32_t)buckets;
    grown.used = 0;
    grown.buckets = old.tools->acquire(bytes_of(&grown));
    if (!grown.buckets)
        return false;
    for (size_t place = 0; place < old.mixer.places; place++) {
        const struct counter_bucket *bucket = &old.buckets[place];
        for (size_t way = 0; way < COUNTER_WAYS && bucket->keys[way]; way++)
            counter_put(&grown, bucket->keys[way], mixer_place(&grown.mixer, bucket->keys[way]),
                        bucket->counts[way]);
    }
    counter_close(&old);
    *counter = grown;
    return true;
}

bool counter_reserve(struct counter *counter, uint64_t values)
{
    uint64_t buckets = values + values / 2; /* each key that overflows costs a misprediction */
    return buckets <= counter->mixer.places || counter->mixer.places >= COUNTER_CACHED_BUCKETS ||
           resize(counter, buckets);
}

bool counter_add(struct counter *counter, const void *values, const uint64_t *weights, size_t count)
{
    while (is_crowded(counter, count))
        if (!resize(counter, (uint64_t)counter->mixer.places * GROWTH))
            return false;
    const struct grouping_steps *steps = grouping_steps_for(counter->tools);
    struct mixed batch;
    steps->mix(&counter->mixer, values, count, &batch);
    steps->count(counter, &batch, weights);
    return true;
}

void counter_drain(struct counter *counter, struct count_summary *summary)
{
    uint64_t largest = summary->largest;
    for (size_t place = 0; place < counter->mixer.places; place++) {
        struct counter_bucket *bucket = &counter->buckets[place];
        /* No count exceeds the OR of them all, so most buckets need no closer look. */
        uint64_t bound =
            bucket->counts[0] | bucket->counts[1] | bucket->counts[2] | bucket->counts[3];
        if (bound > largest || bound >= summary->threshold) {
            for (size_t way = 0; way < COUNTER_WAYS; way++) {
                count_summary_note(summary, bucket->keys[way] ^ counter->mixer.salt,
                                   bucket->counts[way]);
                counter->used -= bucket->counts[way] != 0;
            }
            largest = summary->largest;
        }
        *bucket = (struct counter_bucket){0};
    }
    summary->distinct += counter->used;
    count_summary_note(summary, counter->mixer.salt, counter->zero_key_count);
    counter->used = counter->zero_key_count = 0;
}
