/* Grouping of arrays long enough for every strategy: figures, memory, failures and races. */
#include <pthread.h>
#include <stdatomic.h>

#include "unit/grouping_model.h"
#include "values/counter.h"
#include "values/forecast.h"
#include "values/partitions.h"

enum {
    LONG = 600011, /* even half of it outgrows the hash table and the usual number of founders */
    MIB = 1 << 20,
};

enum shape {
    CONSTANT,
    FEW,
    HUNDREDS,
    GROWING,
    MANY,
    DIFFERENT,
    HIGH_BITS,
    TWICE,
    RUNS,
    SKEWED,
    PHASES,
    SHAPES
};

static const char *const names[SHAPES] = {
    "constant",    "few values",        "hundreds of values", "more and more values",
    "many values", "all different",     "high bits",          "each twice",
    "short runs",  "one value in half", "changing phases",
};

static uint64_t scrambled(uint64_t number)
{
    return next_random(&number);
}

/* A number for the element's value; equal numbers give equal values. */
static uint64_t number_at(enum shape shape, uint64_t index, uint64_t count)
{
    uint64_t random = scrambled(index);
    switch (shape) {
    case CONSTANT:
        return 7;
    case FEW:
        return random % 7;
    case HUNDREDS:
        return random % 700;
    case GROWING: /* in runs and alone, until they are too many for the dictionary */
        return (index / 3000 % 2 ? scrambled(index / 5) : random) % (1 + index / 50);
    case MANY:
        return random % 70000;
    case TWICE:
        return index % (count / 2);
    case RUNS:
        return index * 10 / 21;
    case SKEWED:
        return random % 2 ? 0 : index;
    case PHASES: /* frequent values before and after the switch to partitions */
        return index < count / 8 ? 1 : index < count / 4 * 3 ? index : random % 16 ? 2 : 1;
    default:
        return index;
    }
}

static struct grouping_request make_array(enum shape shape, size_t count, size_t width,
                                          double tolerance)
{
    struct grouping_request request = {
        must_allocate(count * width), count, width, width, tolerance > 0, tolerance, 64};
    for (size_t i = 0; i < count; i++) {
        uint64_t number = number_at(shape, i, count), bits = scrambled(number);
        if (shape == HIGH_BITS)
            bits = number << (width < 4 ? 4 : 8 * width - 20);
        set_bits(&request, i, bits);
    }
    return request;
}

static bool agrees_on(enum shape shape, size_t count, size_t width, double tolerance)
{
    struct grouping_request request = make_array(shape, count, width, tolerance);
    if (shape == PHASES)
        request.max_ranges = 100000;
    bool passed = agrees(&request);
    free((void *)request.first);
    return passed;
}

/* So close together that most elements match a founder or two, and yet with many founders. */
static bool agrees_when_crowded(size_t count, size_t width, double tolerance)
{
    struct grouping_request request = make_array(CONSTANT, count, width, tolerance);
    for (size_t i = 0; i < count; i++) {
        double steps = (double)(scrambled(i) % (i % 3 ? 100 * count : 400)) / 20;
        set_bits(&request, i, bits_of(exp(steps * tolerance), width));
    }
    bool passed = agrees(&request);
    free((void *)request.first);
    return passed;
}

/* Too long for the model, and long enough that the fixed 16 MiB cannot hide a wrong factor. */
static bool stays_within_limit(size_t width, double tolerance)
{
    struct grouping_request request = make_array(CONSTANT, 6 * MIB, width, tolerance);
    for (size_t i = 0; i < request.count; i++)
        set_bits(&request, i, bits_of(1e-30, width) + 64 * number_at(TWICE, i, request.count));
    const struct kernel_tools *tools = &paths[path_count() - 1];
    struct grouping result;
    scratch.peak = 0;
    bool passed =
        grouping_compute(&request, tools, &result) && result.distinct == request.count / 2;
    grouping_release(&result, tools);
    free((void *)request.first);
    printf("# %.1f of %.1f MiB\n", (double)scratch.peak / MIB,
           (double)scratch_limit(&request) / MIB);
    return passed && !scratch.held && scratch.peak <= scratch_limit(&request);
}

static bool survives_each_failure(enum shape shape, size_t count, size_t width, double tolerance)
{
    struct grouping_request request = make_array(shape, count, width, tolerance);
    const struct kernel_tools *tools = &paths[path_count() - 1];
    bool passed = true, computed = false;
    while (passed && !computed) {
        struct grouping result;
        scratch.calls = 0;
        scratch.failing_call++;
        computed = grouping_compute(&request, tools, &result);
        if (computed)
            grouping_release(&result, tools);
        passed = computed == (scratch.calls < scratch.failing_call) && !scratch.held;
    }
    printf("# %zu allocations\n", scratch.calls);
    scratch.failing_call = 0;
    free((void *)request.first);
    return passed;
}

/* ---- Another thread's writes */

static const struct grouping_request *victim;
static atomic_bool writing;

static void rewrite(void)
{
    static atomic_uint turn;
    unsigned choice = turn++;
    enum shape shape = scrambled(choice) % 4 ? DIFFERENT : choice % SHAPES;
    for (size_t i = 0; i < victim->count; i++)
        set_bits(victim, i, scrambled(number_at(shape, i, victim->count) + choice));
}

static void *keep_rewriting(void *unused)
{
    while (writing)
        rewrite();
    return unused;
}

/* Changes everything between any two passes, however the threads are scheduled. */
static void *acquire_and_rewrite(size_t bytes)
{
    if (bytes > MIB)
        rewrite();
    return acquire_scratch(bytes);
}

static bool survives_writer(size_t width, double tolerance)
{
    struct grouping_request request = make_array(DIFFERENT, LONG, width, tolerance);
    victim = &request;
    writing = true;
    pthread_t writer;
    if (pthread_create(&writer, NULL, keep_rewriting, NULL))
        abort();
    bool passed = true;
    for (size_t round = 0; round < 4; round++) {
        struct kernel_tools tools = paths[round % path_count()];
        tools.acquire = acquire_and_rewrite;
        struct grouping result;
        passed &= grouping_compute(&request, &tools, &result);
        grouping_release(&result, &tools);
    }
    writing = false;
    pthread_join(writer, NULL);
    victim = NULL;
    free((void *)request.first);
    return passed && !scratch.held;
}

/* ---- What no array of a test's size brings about */

static bool counts_the_value_that_looks_free(const struct kernel_tools *tools)
{
    struct counter counter;
    struct count_summary summary = {.threshold = 3};
    bool passed = counter_open(&counter, tools, 1);
    uint64_t salt = counter.mixer.salt, values[] = {salt, 1, salt, 2, 3, salt, 1};
    passed = passed && counter_add(&counter, values, NULL, LENGTH(values));
    if (passed)
        counter_drain(&counter, &summary);
    counter_close(&counter);
    return passed && summary.distinct == 4 && summary.frequent_count == 1 &&
           summary.frequent[0].value == salt && summary.frequent[0].count == 3;
}

/* A repeat's count is as wide as its value. Three words of the pool hold this one. */
static bool splits_a_count_beyond_32_bits(void)
{
    struct partitions partitions;
    struct count_summary summary = {.threshold = 2};
    uint64_t value = 5, weight = (uint64_t)UINT32_MAX + 1;
    bool passed = partitions_open(&partitions, &paths[0], 4, 3);
    if (passed)
        partitions_add(&partitions, &value, &weight, 1);
    passed = passed && partitions_count(&partitions, &summary);
    partitions_close(&partitions);
    return passed && summary.distinct == 1 && summary.largest == weight;
}

static bool forecasts(enum shape shape, uint64_t least, uint64_t most)
{
    struct grouping_request request = make_array(shape, LONG, 8, 0);
    uint64_t distinct = 0;
    bool passed = forecast_distinct(&request, &paths[0], &distinct);
    free((void *)request.first);
    printf("# %lu\n", distinct);
    return passed && distinct >= least && distinct <= most;
}

/* ---- The stack */

static void *compute_alone(void *request)
{
    struct grouping result;
    const struct kernel_tools *tools = &paths[path_count() - 1];
    bool computed = grouping_compute(request, tools, &result);
    grouping_release(&result, tools);
    return computed ? __builtin_frame_address(0) : NULL;
}

static bool needs_little_stack(size_t width, double tolerance)
{
    struct grouping_request request = make_array(TWICE, LONG, width, tolerance);
    char *stack = memset(must_allocate(MIB), 'x', MIB), *deepest = stack;
    void *top = NULL;
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) || pthread_attr_setstack(&attributes, stack, MIB) ||
        pthread_create(&thread, &attributes, compute_alone, &request) || pthread_join(thread, &top))
        abort();
    while (*deepest == 'x')
        deepest++;
    ptrdiff_t used = top ? (char *)top - deepest : MIB;
    printf("# %td bytes of stack\n", used);
    free(stack);
    free((void *)request.first);
    return used < 32 * 1024;
}

static void check_approximate(size_t width)
{
    ok(agrees_on(MANY, LONG / 4, width, 0.01), "approximate, %zu bytes: any bits", width);
    ok(agrees_on(PHASES, LONG, width, 1e-7), "approximate, %zu bytes: changing phases", width);
    ok(agrees_on(TWICE, LONG, width, 1e-9), "approximate, %zu bytes: each twice", width);
    ok(agrees_when_crowded(LONG, width, 1e-6), "approximate, %zu bytes: crowded", width);
    ok(survives_each_failure(FEW, 2000, width, 0.01), "approximate, %zu bytes: no memory", width);
    ok(survives_writer(width, 1e-9), "approximate, %zu bytes: another thread writes", width);
}

static void check_limits(void)
{
    for (size_t width = 4; width <= 8; width *= 2) {
        ok(stays_within_limit(width, 0), "exact, %zu bytes: scratch", width);
        ok(stays_within_limit(width, width == 4 ? 1e-6 : 1e-15), "approximate, %zu bytes: scratch",
           width);
    }
    ok(needs_little_stack(4, 0) && needs_little_stack(4, 1e-7), "under 32 KiB of stack");
}

void __asan_init(void) __attribute__((weak));

int main(void)
{
    for (size_t width = 1; width <= 8; width *= 2) {
        for (enum shape shape = 0; shape < SHAPES; shape++)
            ok(agrees_on(shape, width < 4 || shape < DIFFERENT ? LONG / 4 : LONG, width, 0),
               "exact, %zu bytes: %s", width, names[shape]);
        ok(survives_each_failure(width == 8 ? SKEWED : TWICE, LONG, width, 0),
           "exact, %zu bytes: no memory", width);
        ok(survives_writer(width, 0), "exact, %zu bytes: another thread writes", width);
    }
    check_approximate(4);
    check_approximate(8);
    ok(survives_each_failure(RUNS, LONG, 4, 1e-7), "no memory in any of the three passes");
    for (size_t path = 0; path < path_count(); path++)
        ok(counts_the_value_that_looks_free(&paths[path]), "path %zu: a key of zero", path);
    ok(forecasts(HUNDREDS, 650, 750) && forecasts(MANY, 50000, 90000) &&
           forecasts(SKEWED, LONG / 3, LONG * 2 / 3) &&
           forecasts(DIFFERENT, LONG * 9 / 10, LONG * 11 / 10),
       "forecasts");
    ok(splits_a_count_beyond_32_bits(), "a count beyond 32 bits");
    if (!__asan_init) /* which pads every frame, and makes the longest arrays slow */
        check_limits();
    return done_testing();
}
