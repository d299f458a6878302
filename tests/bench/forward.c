/* The least that a preloaded profiler costs: it sees each block come and go, and keeps nothing. */
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
void *__libc_malloc(size_t bytes);
void __libc_free(void *block);
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

void *malloc(size_t bytes)
{
    void *block = __libc_malloc(bytes);
    __asm__ volatile("" : : "r"(block));
    return block;
}

void free(void *block)
{
    __libc_free(block);
}
