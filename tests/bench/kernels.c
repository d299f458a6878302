/* The speed of each kernel that all three sets have their own of, on data in the nearest cache. */
#include <math.h>
#include <time.h>

#include "unit/tap.h"
#include "values/grouping_steps.h"
#include "values/passes.h"

enum { BYTES = 8192, ROW_WORDS = 64, CALLS = 200, ROUNDS = 100 };

/* After one more element, and off the cache's lines as malloc's blocks are. */
static _Alignas(64) double storage[2 + BYTES / 8];
static const char *const piece = (const char *)(storage + 2);
static uint64_t room[BYTES / 8];

struct set {
    const struct passes *passes;
    const struct grouping_steps *steps;
};

static void bytes(struct set set)
{
    set.passes->integers(piece, BYTES, 1, &(struct integer_summary){0});
}

static void words(struct set set)
{
    set.passes->integers(piece, BYTES / 8, 8, &(struct integer_summary){0});
}

static void floats(struct set set)
{
    set.passes->floats(piece, BYTES / 8, 8, &(struct float_summary){0});
}

static void columns(struct set set)
{
    static uint32_t row[3][ROW_WORDS];
    set.passes->columns(piece, ROW_WORDS, BYTES / sizeof *row,
                        (struct column_summary){row[0], row[1], row[2]});
}

static void equal_bytes(struct set set)
{
    set.passes->equal_bytes(piece, room, BYTES);
}

static void hash(struct set set)
{
    set.passes->hash(piece, BYTES, 0);
}

static const struct comparison neighbours = {piece, piece - 8, false, BYTES / 8 / BLOCK_ELEMENTS};

static void mark_equal(struct set set)
{
    set.steps->mark_equal(&neighbours, 8, room);
}

static void count_adjacent(struct set set)
{
    for (size_t at = 0; at < BYTES; at += 8 * BATCH_VALUES)
        set.steps->count_adjacent(piece + at, 8);
}

static void mix(struct set set)
{
    struct mixed batch;
    struct mixer mixer = mixer_draw(piece, 1024);
    for (size_t at = 0; at < BYTES; at += 8 * BATCH_VALUES)
        set.steps->mix(&mixer, piece + at, BATCH_VALUES, &batch);
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void compare(const char *name, void (*kernel)(struct set))
{
    double speeds[VECTORS_AVX512 + 1] = {0};
    for (int round = 0; round < ROUNDS; round++)
        for (enum vectors vectors = VECTORS_NONE; vectors <= vectors_available(); vectors++) {
            struct set set = {passes_for(vectors),
                              grouping_steps_for(&(struct kernel_tools){.vectors = vectors})};
            double start = now_ns();
            for (int call = 0; call < CALLS; call++)
                kernel(set);
            speeds[vectors] = fmax(speeds[vectors], CALLS * BYTES / (now_ns() - start));
        }
    printf("  %-16s", name);
    for (enum vectors vectors = VECTORS_NONE; vectors <= vectors_available(); vectors++)
        printf(" %s %5.1f ", vectors_name(vectors), speeds[vectors]);
    if (vectors_available() == VECTORS_AVX512)
        printf(" %.2fx AVX2", speeds[VECTORS_AVX512] / speeds[VECTORS_AVX2]);
    puts("");
}

#define COMPARE(kernel) compare(#kernel, kernel)

int main(void)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof storage / sizeof *storage; i++)
        storage[i] = next_random(&seed) % 16 ? 0 : (double)i;
    COMPARE(bytes);
    COMPARE(words);
    COMPARE(floats);
    COMPARE(columns);
    COMPARE(equal_bytes);
    COMPARE(hash);
    COMPARE(mark_equal);
    COMPARE(count_adjacent);
    COMPARE(mix);
    return 0;
}
