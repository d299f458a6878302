/* savings STORY: findings whose worth is less than their bytes suggest. */
#include <stdlib.h>
#include <string.h>

#include <redspy.h>

#include "unit/tap.h"

enum { COUNT = 1 << 20, TINY_BLOCKS = 400000 };

static void *volatile kept;

static void fill_doubles(double base, double noise)
{
    uint64_t seed = 1;
    double *values = kept = malloc(COUNT * sizeof *values);
    for (size_t i = 0; i < COUNT; i++)
        values[i] = base + noise * (double)(next_random(&seed) >> 11) * 0x1p-53;
}

static void pass_a_higher_peak(void)
{
    uint64_t seed = 1, *workspace = kept = malloc(4 * COUNT * sizeof *workspace);
    for (size_t i = 0; i < 4 * COUNT; i++)
        workspace[i] = next_random(&seed);
    redspy_snapshot("workspace");
    free(workspace);
}

static void fill_tiny_blocks(size_t length)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < TINY_BLOCKS; i++) {
        uint64_t *block = kept = malloc(length * sizeof *block);
        for (size_t j = 0; j < length; j++)
            block[j] = next_random(&seed) % 60000;
    }
}

int main(int count, char **arguments)
{
    const char *story = arguments[count - 1];
    if (strcmp(story, "cycle") == 0) {
        int *labels = kept = malloc(COUNT * sizeof *labels);
        for (int i = 0; i < COUNT; i++)
            labels[i] = i % 200;
        return redspy_snapshot("end");
    }
    if (strcmp(story, "late") == 0)
        pass_a_higher_peak();
    if (strcmp(story, "tiny") == 0 || strcmp(story, "small") == 0)
        fill_tiny_blocks(*story == 't' ? 3 : 16);
    else
        fill_doubles(9.81, strcmp(story, "noisy") == 0 ? 0.001 : 0);
    return redspy_snapshot("end");
}
