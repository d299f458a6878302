/*
 * A stretch of the array as the inner loops want it: packed, in whole blocks, preceded by one more
 * element, and as doubles if the grouping is approximate. It is copied only where the array is not
 * like that already.
 */
#ifndef REDSPY_VALUES_CHUNK_H
#define REDSPY_VALUES_CHUNK_H

#include "values/grouping.h"
#include "values/grouping_steps.h"

enum { CHUNK_ELEMENTS = BATCH_VALUES, CHUNK_BLOCKS = CHUNK_ELEMENTS / BLOCK_ELEMENTS };

struct chunk {
    const struct grouping_request *request;
    const struct grouping_steps *steps;
    size_t width;
    size_t start, count, blocks;
    const char *elements;
    char copy[(1 + CHUNK_ELEMENTS) * 8];
};

void chunk_open(struct chunk *chunk, const struct grouping_request *request,
                const struct kernel_tools *tools);

/* Shows up to `limit` elements, at most CHUNK_ELEMENTS. Returns false past the array's end. */
bool chunk_move(struct chunk *chunk, size_t start, size_t limit);

/*
 * These fill chunk->blocks masks, with a bit for each element that equals (approximate: matches)
 * its predecessor, or `bits`, which is a double if the grouping is approximate.
 */
void chunk_mark_adjacent(const struct chunk *chunk, uint64_t *masks);
void chunk_mark_value(const struct chunk *chunk, uint64_t bits, uint64_t *masks);

/* Whether it is full, and all its elements and the one before have the same bits. */
bool chunk_is_constant(const struct chunk *chunk);

#endif
