#include "values/forecast.h"

#include "values/counter.h"

/* One from anywhere in each equal part, so that the samples do not fall in step with a period. */
static bool count_samples(const struct grouping_request *request, struct counter *counter)
{
    size_t part = request->count / FORECAST_SAMPLES;
    for (size_t first = 0; first < FORECAST_SAMPLES; first += BATCH_VALUES) {
        uint64_t values[BATCH_VALUES];
        for (size_t i = first; i < first + BATCH_VALUES; i++)
            values[i - first] = element_read(request, i * part + mixer_scramble(i) % part);
        if (!counter_add(counter, values, NULL, BATCH_VALUES))
            return false;
    }
    return true;
}

/* Chao's estimator, from the values that the sample has once and twice. */
static uint64_t extrapolate(const struct counter *counter, uint64_t elements)
{
    uint64_t once = 0, twice = 0;
    for (size_t place = 0; place < counter->mixer.places; place++)
        for (size_t way = 0; way < COUNTER_WAYS; way++) {
            once += counter->buckets[place].counts[way] == 1;
            twice += counter->buckets[place].counts[way] == 2;
        }
    uint64_t most = once * (elements / FORECAST_SAMPLES);
    uint64_t unseen = twice ? once * once / (2 * twice) : most;
    return counter->used + (unseen < most ? unseen : most);
}

bool forecast_distinct(const struct grouping_request *request, const struct kernel_tools *tools,
                       uint64_t *distinct)
{
    struct counter counter;
    bool counted =
        counter_open(&counter, tools, FORECAST_SAMPLES / 2) && count_samples(request, &counter);
    if (counted)
        *distinct = extrapolate(&counter, request->count);
    counter_close(&counter);
    return counted;
}
