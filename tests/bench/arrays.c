/*
 * arrays SHAPE COUNT ROUNDS [FILE]
 * Prints the best seconds of an analysis and of one plain read, and the number of groups. The
 * array is saved in FILE, for the peers.
 */
#include <redspy.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "unit/tap.h"

enum shape { CONSTANT, SPARSE, RUNS, FEW, MANY, DIFFERENT, HIGH_BITS, SKEWED, APPROXIMATE, SHAPES };

static const char *const names[SHAPES] = {"constant",  "sparse",    "runs",   "few",        "many",
                                          "different", "high-bits", "skewed", "approximate"};

static uint64_t scrambled(uint64_t number)
{
    return next_random(&number);
}

static uint64_t element(enum shape shape, uint64_t index, uint64_t count)
{
    uint64_t random = scrambled(index);
    switch (shape) {
    case CONSTANT:
        return 42;
    case SPARSE:
        return random % 100 ? 0 : random;
    case RUNS:
        return scrambled(index / 1000);
    case FEW:
        return scrambled(random % 256);
    case MANY:
        return scrambled(random % 65536);
    case HIGH_BITS:
        return index << __builtin_clzll(count);
    case SKEWED:
        return random % 2 ? 0 : random;
    case APPROXIMATE: {
        double value = 1 + 999 * ((double)random * 0x1p-64);
        memcpy(&random, &value, sizeof random);
        return random;
    }
    default:
        return random;
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

__attribute__((target_clones("avx2", "default"))) static uint64_t sum(const uint64_t *array,
                                                                      size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += array[i];
    return total;
}

static bool save(const char *path, const uint64_t *array, size_t count)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    size_t written = fwrite(array, sizeof *array, count, file);
    return !fclose(file) && written == count;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    enum shape shape = 0;
    while (shape < SHAPES && strcmp(names[shape], argv[1]) != 0)
        shape++;
    size_t count = strtoul(argv[2], NULL, 10), bytes = count * sizeof(uint64_t);
    uint64_t *array = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (shape == SHAPES || array == MAP_FAILED)
        return 2;
    madvise(array, bytes, MADV_HUGEPAGE); /* as numpy does for the peers */
    for (size_t i = 0; i < count; i++)
        array[i] = element(shape, i, count);

    struct redspy_result result = {.size = sizeof result};
    double analysis = 1e9, read = 1e9;
    for (long round = strtol(argv[3], NULL, 10); round > 0; round--) {
        double start = now();
        if (redspy_analyze_range(argv[1], array, count, 8, 8,
                                 shape == APPROXIMATE ? REDSPY_APPROX : 0, &result))
            return 1;
        double middle = now();
        __asm__ volatile("" : : "r"(sum(array, count)) : "memory");
        double end = now();
        analysis = middle - start < analysis ? middle - start : analysis;
        read = end - middle < read ? end - middle : read;
    }
    printf("%.9f %.9f %lu\n", analysis, read, result.distinct);
    return argc > 4 && !save(argv[4], array, count);
}
