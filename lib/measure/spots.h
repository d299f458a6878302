/*
 * A few fixed places in a large block, which tell cheaply whether it has changed or may have a
 * twin. They are the only pages that anyone of ours touches in a block that is watched for being
 * idle.
 */
#ifndef REDSPY_MEASURE_SPOTS_H
#define REDSPY_MEASURE_SPOTS_H

#include "measure/pages.h"

enum { SPOTS = 4, SPOT_BYTES = 16, SPOTS_LEAST_BLOCK_BYTES = 256 << 10 };

/* Aligned to SPOT_BYTES, and at places that do not fall in step with rows or slots. */
static inline uintptr_t spots_address(const struct block *block, size_t spot)
{
    uint64_t part = block->bytes / SPOTS, jitter = ((spot + 1) * GOLDEN_FACTOR >> 20) % (part / 2);
    return (block->start + spot * part + part / 4 + jitter) & -(uintptr_t)SPOT_BYTES;
}

/* Reads the spots that are in RAM, and returns how many. The others are zeros in `copies`. */
size_t spots_read(struct pages *pages, const struct block *block, char copies[SPOTS][SPOT_BYTES]);

/* 0 for a block that is too small to have spots. */
uint16_t spots_fingerprint(struct pages *pages, const struct block *block);

#endif
