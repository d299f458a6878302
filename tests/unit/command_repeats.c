/* The counter of repeated values against a plain model, as its table grows and is thinned. */
#include <math.h>

#include "examine/python/values.h"
#include "unit/tap.h"

enum { MOST_VALUES = 400000, COST = 48, COMMON_TIMES = 5000 };

static uint64_t seed = 7, times[MOST_VALUES];

static uint64_t hash_of(uint64_t number)
{
    return next_random(&number);
}

static bool is_near(uint64_t got, uint64_t want, double share)
{
    return fabs((double)got - (double)want) <= share * (double)want;
}

/* One value in `split` goes to a second counter, which the first then absorbs; 0 for none. */
static void check_counts(size_t values, double error, uint64_t split)
{
    struct pool pool = {0};
    struct repeats repeats = {0}, other = {0};
    uint64_t count = 3 * values + COMMON_TIMES, distinct = 0, single = 0;
    memset(times, 0, sizeof times);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t number = i < 3 * values ? next_random(&seed) % values : 0;
        times[number]++;
        repeats_add(split && i % split == 0 ? &other : &repeats, &pool,
                    (struct repeat){hash_of(number), 1, number, 8, COST, 0});
    }
    repeats_absorb(&repeats, &pool, other);
    bool are_right = true;
    for (size_t number = 0; number < values; number++) {
        uint64_t known = repeats_times(&repeats, hash_of(number), 8);
        are_right &= known == times[number] || (!known && error > 0);
        distinct += times[number] > 0;
        single += times[number] == 1;
    }
    struct repeat best[REPEATS_COMMONEST + 1] = {{0}};
    repeats_rank(&repeats, best);
    ok(are_right && (repeats.level > 0) == (error > 0), "%zu values: each count", values);
    ok(is_near(repeats_distinct(&repeats), distinct, error) &&
           is_near(repeats_seen(&repeats, 1), single, 2 * error) &&
           is_near(repeats_copy_bytes(&repeats), (count - distinct) * COST, error),
       "%zu values: the sums", values);
    ok(best->hash == hash_of(0) && is_near(best->count, times[0], error),
       "%zu values: the commonest", values);
    pool_release(&pool);
}

/* The padding must not show, and no change of content may make up for one of length. */
static void check_short_hashes(void)
{
    char text[VALUE_PADDING] = "ab3456789", other[VALUE_PADDING] = "ab3456789xyz";
    struct python_value shorter = {.bytes = 9, .width = 1}, longer = {.bytes = 10, .width = 1};
    uint64_t hash = values_hash(text, shorter), equal = 0;
    ok(hash == values_hash(other, shorter), "what follows a value is left out");
    for (unsigned pair = 0; pair <= UINT16_MAX; pair++) {
        text[1] = (char)pair;
        text[9] = (char)(pair >> 8);
        equal += values_hash(text, longer) == hash;
    }
    ok(!equal, "values of different lengths differ");
}

int main(void)
{
    static const uint64_t splits[] = {0, 1, 2, 30};
    for (size_t i = 0; i < COUNT_OF(splits); i++) {
        check_counts(3, 0, splits[i]);
        check_counts(1000, 0, splits[i]);
        check_counts(16000, 0, splits[i]);
        check_counts(20000, 0.04, splits[i]);
        check_counts(MOST_VALUES, 0.04, splits[i]);
    }
    check_short_hashes();
    return done_testing();
}
