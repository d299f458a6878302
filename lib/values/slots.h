/*
 * Fixed slots that are filled from the front, such as a cell's list of atoms or a buffer for a
 * name: finds their size, and how far any of them is used. The rest of each is filler, all 0 or all
 * 0xff.
 */
#ifndef REDSPY_VALUES_SLOTS_H
#define REDSPY_VALUES_SLOTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SLOTS_LEAST_BYTES = 32 };

struct slots {
    size_t size;  /* 0 if there are none, or once one is found to be nearly full */
    size_t phase; /* the offset of the first in its block */
    uint8_t filler;
    size_t most_used, least_used; /* rounded up to whole words */
    uint64_t count;
    /* The slot that the last piece ended in. */
    bool is_open;
    uint64_t number;
    size_t used;
};

/* From a contiguous sample that lies at `offset`, a multiple of 8, in its block. */
struct slots slots_guess(const void *sample, size_t bytes, uint64_t offset);

/* Pieces of one block come in order. What is left out between them is filler. */
void slots_add(struct slots *slots, const void *piece, size_t bytes, uint64_t offset);
void slots_end_block(struct slots *slots);

/* Whether they are used to different lengths, and none by more than three quarters. */
bool slots_have_room(const struct slots *slots);

#endif
