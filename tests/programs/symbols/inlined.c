/* Analyses and allocates through inlined functions, and analyses statics of several types. */
#include <stdint.h>
#include <stdlib.h>

#include "redspy.h"

struct particle {
    struct {
        float x, y;
    } position;
    const char *label;
    int16_t charges[3];
};

double weights[8][16];
struct particle particles[10];
char text[64];
uint8_t flags[64];

static inline __attribute__((always_inline)) void inner(const long *block)
{
    REDSPY_ARRAY(block); /* in inner */
}

static inline __attribute__((always_inline)) void middle(const long *block)
{
    inner(block); /* in middle */
}

__attribute__((noinline)) static void outer(const long *block)
{
    middle(block); /* in outer */
}

static inline __attribute__((always_inline)) long *make_block(void)
{
    return calloc(1000, sizeof(long)); /* in make_block */
}

int main(void)
{
    static int32_t counts[32];
    long *block = make_block(); /* main allocates */
    outer(block);               /* main analyses */
    REDSPY_ARRAY(counts);
    REDSPY_ARRAY(weights[0]);
    REDSPY_ARRAY(&particles[0].label);
    REDSPY_ARRAY(text);
    REDSPY_ARRAY(flags);
    free(block);
    return 0;
}
