#include "values/chunk.h"

#include "values/element.h"

void chunk_open(struct chunk *chunk, const struct grouping_request *request,
                const struct kernel_tools *tools)
{
    chunk->request = request;
    chunk->steps = grouping_steps_for(tools);
    chunk->width = request->approximate ? sizeof(double) : request->type_size;
}

SPECIALISED void gather(size_t width, const char *from, size_t stride, size_t count, char *to)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        element_store(width, to, i, element_load(width, from + i * stride, 0));
}

static void gather_floats(const char *from, size_t stride, size_t count, char *to)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        double value = element_as_double(4, element_load(4, from + i * stride, 0));
        element_store(8, to, i, element_bits_of(value));
    }
}

static void copy(struct chunk *chunk)
{
    const struct grouping_request *request = chunk->request;
    size_t width = chunk->width, before = chunk->start > 0;
    const char *from = element_address(request, chunk->start - before);
    char *elements = chunk->copy + width, *to = elements - before * width;
    memset(chunk->copy, 0, sizeof(uint64_t));
    if (width == request->type_size)
        FOR_WIDTH(width, gather, from, request->stride, chunk->count + before, to);
    else
        gather_floats(from, request->stride, chunk->count + before, to);
    if (chunk->count % BLOCK_ELEMENTS)
        memset(elements + chunk->count * width, 0, -chunk->count % BLOCK_ELEMENTS * width);
    chunk->elements = elements;
}

bool chunk_move(struct chunk *chunk, size_t start, size_t limit)
{
    const struct grouping_request *request = chunk->request;
    if (start >= request->count)
        return false;
    chunk->start = start;
    chunk->count = request->count - start < limit ? request->count - start : limit;
    chunk->blocks = (chunk->count + BLOCK_ELEMENTS - 1) / BLOCK_ELEMENTS;
    if (start && request->stride == chunk->width && request->type_size == chunk->width &&
        chunk->count % BLOCK_ELEMENTS == 0)
        chunk->elements = element_address(request, start);
    else
        copy(chunk);
    return true;
}

static void mark(const struct chunk *chunk, const char *others, bool repeated, uint64_t *masks)
{
    struct comparison comparison = {chunk->elements, others, repeated, chunk->blocks};
    if (chunk->request->approximate)
        chunk->steps->mark_matching(&comparison, chunk->request->tolerance, masks);
    else
        chunk->steps->mark_equal(&comparison, chunk->width, masks);
    if (chunk->count % BLOCK_ELEMENTS)
        masks[chunk->blocks - 1] &= ((uint64_t)1 << chunk->count % BLOCK_ELEMENTS) - 1;
}

void chunk_mark_adjacent(const struct chunk *chunk, uint64_t *masks)
{
    mark(chunk, chunk->elements - chunk->width, false, masks);
    if (!chunk->start)
        masks[0] &= ~(uint64_t)1;
}

void chunk_mark_value(const struct chunk *chunk, uint64_t bits, uint64_t *masks)
{
    for (size_t filled = chunk->width; filled < sizeof bits; filled *= 2)
        bits |= bits << 8 * filled;
    const uint64_t pattern[PATTERN_BYTES / sizeof bits] = {bits, bits, bits, bits,
                                                           bits, bits, bits, bits};
    mark(chunk, (const char *)pattern, true, masks);
}

bool chunk_is_constant(const struct chunk *chunk)
{
    return chunk->start && chunk->count == CHUNK_ELEMENTS &&
           !memcmp(chunk->elements, chunk->elements - chunk->width, CHUNK_ELEMENTS * chunk->width);
}
