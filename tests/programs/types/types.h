/* What the programs here share. With -DFIXED, each makes the change that is advised. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static inline uint64_t random_bits(void)
{
    static uint64_t state;
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline double random_real(void)
{
    return (double)(random_bits() >> 11) * 0x1p-53;
}

/* Prints the anonymous RSS in bytes, and exits while the caller's variables are still there. */
__attribute__((noinline, unused)) static void finish(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    while (fgets(line, sizeof line, file))
        if (!strncmp(line, "Anonymous:", strlen("Anonymous:")))
            printf("%ld\n", 1024 * strtol(line + strlen("Anonymous:"), NULL, 10));
    if (!fclose(file))
        exit(0);
}
