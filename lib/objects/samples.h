/*
 * Picks the small blocks that get a record and a calling context, and finds those records again.
 * Lock-free, and without floating point, whose flags are the host's.
 */
#ifndef REDSPY_OBJECTS_SAMPLES_H
#define REDSPY_OBJECTS_SAMPLES_H

#include "objects/blocks.h"

/* Gives the next `count` small blocks a record each, whatever their size. */
void samples_take_first(int32_t count);

/* Likewise for this thread's next blocks; the sampling then goes on where it was. */
void samples_take_next(uint32_t count);

/*
 * For the block that took this thread's until_sample below zero: winds that up again, and returns
 * the bytes that the block stands for, or 0 if it is not to be sampled after all.
 */
uint64_t samples_draw(size_t bytes);

/* 0 if there is no room, which only costs a sample. */
block_id samples_add(const struct block *block);
block_id samples_find(uintptr_t start, struct block *block);
void samples_remove(block_id id, uintptr_t start);

#endif
