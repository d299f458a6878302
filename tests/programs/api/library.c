/* A library with a static variable, and a block that its constructor allocates. */
#include <stdlib.h>

static char table[12345];
void *early_block;

char *library_table(void)
{
    return table;
}

__attribute__((constructor)) static void construct_library(void)
{
    early_block = calloc(1, 5000);
}
