/*
 * Tells the program's data from what an earlier block left behind. A block is cut into cells. The
 * end of each is fingerprinted as the block is handed out, and a cell that later still has that
 * fingerprint was not written.
 */
#ifndef REDSPY_MEASURE_STALE_H
#define REDSPY_MEASURE_STALE_H

#include "measure/pages.h"

enum { STALE_CELLS = 8, STALE_PROBE_BYTES = 64, STALE_UNMARKED = 0, STALE_ALL_ZERO = 1 };

union stale_marks {
    uint16_t cells[STALE_CELLS];
    uint64_t notes[BLOCK_MARK_NOTES];
};

/* The last cell also takes the remainder. Small blocks are one cell. */
static inline uint64_t stale_cell_bytes(uint64_t block_bytes)
{
    return block_bytes < BLOCK_LARGE_BYTES ? block_bytes
                                           : block_bytes / STALE_CELLS & ~(uint64_t)63;
}

/* The part of a cell that is fingerprinted. */
struct iovec stale_probe(const struct block *block, size_t cell);

uint16_t stale_fingerprint(const void *probe, size_t bytes);

/* Both fingerprint the cells that have a bit in `wanted`. Without `pages`, only `read` is used. */
union stale_marks stale_read_marks(struct source *source, struct pages *pages,
                                   const struct block *block, unsigned wanted);
union stale_marks stale_marks_of_copy(const char *copy, const struct block *block, unsigned wanted);

/* A bit for each cell that is stale. A `copy` of all of the block spares a read. */
unsigned stale_cells(struct pages *pages, const struct block *block, const char *copy);

#endif
