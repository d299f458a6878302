/* A plug-in. -DNAME names the function that allocates, and -DFRAME sizes its frame. */
#include <stdlib.h>
#include <string.h>

#ifndef NAME
#define NAME allocate_in_a
#define FRAME 200
#endif

static __thread char per_thread[40000];
long plugin_table[8192] = {1};

__attribute__((noinline)) static void *NAME(size_t bytes)
{
    volatile char frame[FRAME];
    for (size_t i = 0; i < sizeof frame; i++)
        frame[i] = 0x55;
    void *block = malloc(bytes);
    return block ? memset(block, frame[0] + per_thread[bytes % sizeof per_thread]++, bytes) : NULL;
}

void *plugin_allocate(size_t bytes)
{
    return NAME(bytes);
}

void plugin_free(void *block)
{
    free(block);
}
