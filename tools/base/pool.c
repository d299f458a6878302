/* Each block is a malloc of its own, so that AddressSanitizer sees its bounds. */
#include "base/pool.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/message.h"

struct pool_block {
    struct pool_block *older, *newer;
};

__attribute__((noreturn)) static void run_out(void)
{
    message_fail("out of memory; raise the limit, or read fewer profiles at once");
}

void *pool_malloc(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        run_out();
    return memory;
}

static size_t block_bytes(size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, sizeof(struct pool_block), &bytes))
        run_out();
    return bytes;
}

/* Points a block's neighbours at it, once it is new or has moved. */
static void *link_block(struct pool *pool, struct pool_block *block)
{
    if (block->older)
        block->older->newer = block;
    *(block->newer ? &block->newer->older : &pool->newest) = block;
    return block + 1;
}

void *pool_allocate(struct pool *pool, size_t count, size_t size)
{
    struct pool_block *block = calloc(1, block_bytes(count, size));
    if (!block)
        run_out();
    block->older = pool->newest;
    return link_block(pool, block);
}

void pool_make_dense(void *memory, size_t bytes)
{
    enum { HUGE_BYTES = 2 << 20 };
    size_t before = -(uintptr_t)memory % HUGE_BYTES;
    if (bytes >= before + HUGE_BYTES)
        madvise((char *)memory + before, (bytes - before) / HUGE_BYTES * HUGE_BYTES, MADV_HUGEPAGE);
}

void pool_expect_much(void)
{
    enum { EXPECTED_BYTES = 30 << 20 };
    mallopt(M_MMAP_THRESHOLD, EXPECTED_BYTES + 1024);
    mallopt(M_TRIM_THRESHOLD, 2 * EXPECTED_BYTES);
    mallopt(M_ARENA_MAX, 1); /* for every thread */
    void *top = malloc(EXPECTED_BYTES);
    if (top)
        pool_make_dense(top, EXPECTED_BYTES);
    free(top);
}

char *pool_copy(struct pool *pool, const char *text)
{
    if (!text)
        return NULL;
    size_t size = strlen(text) + 1;
    return memcpy(pool_allocate(pool, size, 1), text, size);
}

char *pool_format(struct pool *pool, const char *format, ...)
{
    char *formatted;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&formatted, format, arguments);
    va_end(arguments);
    if (length < 0)
        run_out();
    char *text = memcpy(pool_allocate(pool, (size_t)length + 1, 1), formatted, (size_t)length);
    free(formatted);
    return text;
}

void pool_adopt(struct pool *pool, struct pool *other)
{
    while (other->newest) {
        struct pool_block *block = other->newest;
        other->newest = block->older;
        *block = (struct pool_block){.older = pool->newest};
        link_block(pool, block);
    }
}

void pool_release(struct pool *pool)
{
    while (pool->newest) {
        struct pool_block *block = pool->newest;
        pool->newest = block->older;
        free(block);
    }
}

void *pool_make_room(struct pool *pool, void *items, size_t count, size_t *capacity, size_t size)
{
    if (!items) {
        *capacity = 2;
        return pool_allocate(pool, *capacity, size);
    }
    if (count == *capacity) {
        *capacity *= 2;
        struct pool_block *block =
            realloc((struct pool_block *)items - 1, block_bytes(*capacity, size));
        if (!block)
            run_out();
        items = link_block(pool, block);
    }
    memset((char *)items + count * size, 0, size);
    return items;
}

void pool_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}
