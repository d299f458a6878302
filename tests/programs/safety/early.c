/* A library that allocates before redspy's constructor: while it is relocated, and in its own. */
#include <stdlib.h>
#include <string.h>

char *early_blocks[4];

static void allocate(char **blocks)
{
    blocks[0] = strdup("early");
    blocks[1] = calloc(1, 100000);
}

static int answer(void)
{
    return 42;
}

static int (*choose_answer(void))(void)
{
    allocate(early_blocks);
    return answer;
}

static int chosen_answer(void) __attribute__((ifunc("choose_answer")));

int early_answer(void)
{
    return chosen_answer();
}

__attribute__((constructor)) static void construct(void)
{
    allocate(early_blocks + 2);
}
