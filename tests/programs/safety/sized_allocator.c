/* An allocator whose sized frees bypass free, as jemalloc's do. */
#include <stdio.h>

void __libc_free(void *block);

void free_sized(void *block, size_t bytes)
{
    dprintf(1, "free_sized %zu\n", bytes);
    __libc_free(block);
}

void free_aligned_sized(void *block, size_t alignment, size_t bytes)
{
    dprintf(1, "free_aligned_sized %zu %zu\n", alignment, bytes);
    __libc_free(block);
}

void call_own(void)
{
    free_sized(NULL, 5);
}
