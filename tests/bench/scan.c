/*
 * scan snapshot MIB: fills that much memory with five sorts of data, and prints a snapshot's
 * seconds. scan allocate COUNT: makes that many allocations, of which 4,096 are live at a time.
 */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "redspy.h"
#include "unit/tap.h"

enum { LIVE = 4096, SORTS = 5 };

static void *volatile kept[LIVE];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int snapshot(size_t bytes)
{
    uint64_t seed = 1;
    size_t count = bytes / SORTS / sizeof seed;
    for (int sort = 0; sort < SORTS; sort++) {
        uint64_t *array = kept[sort] = malloc(count * sizeof *array);
        for (size_t i = 0; array && i < count; i++) {
            uint64_t bits = next_random(&seed);
            uint64_t values[SORTS] = {bits, bits & 0x3ff000003ff, bits % 32 ? 0 : bits, 7, i};
            array[i] = values[sort];
        }
    }
    double start = now();
    int status = redspy_snapshot("timed");
    printf("%f\n", now() - start);
    fflush(stdout);
    return status != 0;
}

static int allocate(size_t count)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = next_random(&seed);
        size_t slot = bits % LIVE, bytes = i % 256 ? 16 + (bits >> 20) % 200 : 8000;
        free(kept[slot]);
        kept[slot] = memset(malloc(bytes), (int)(bits >> 40), bytes);
    }
    return 0;
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    size_t amount = strtoul(arguments[2], NULL, 10);
    return strcmp(arguments[1], "snapshot") ? allocate(amount) : snapshot(amount << 20);
}
