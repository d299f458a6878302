/*
 * Is this histogram worth storing densely? Ask from inside the program.
 *
 *     cc -g histogram.c $(pkg-config --cflags --libs redspy) && ./a.out
 */
#include <stdio.h>
#include <stdlib.h>

#include <redspy.h>

enum { BINS = 100000 };

int main(void)
{
    uint32_t *counts = calloc(BINS, sizeof *counts);
    if (!counts)
        return EXIT_FAILURE;
    for (size_t root = 0; root * root < BINS; root++)
        counts[root * root]++;

    struct redspy_result result = {.size = sizeof result};
    if (redspy_analyze_range("counts", counts, BINS, sizeof *counts, 0, 0, &result) == 0)
        printf("%lu of %lu bins hold the same count\n", result.largest_group, result.elements);
    free(counts);
    return EXIT_SUCCESS;
}
