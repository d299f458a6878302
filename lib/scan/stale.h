/*
 * Tells the program's data from what an earlier block left behind. A block is cut into cells. The
 * end of each is fingerprinted as the block is handed out, and a cell that later still has that
 * fingerprint was not written. Nothing is ever written to the block, and only pages in RAM are
 * read: another would be faulted in, or wait for ever on a userfaultfd.
 */
#ifndef REDSPY_SCAN_STALE_H
#define REDSPY_SCAN_STALE_H

#include "base/residency.h"
#include "objects/blocks.h"

enum { STALE_CELLS = 8, STALE_NOTES = 2 }; /* it keeps the block's first STALE_NOTES notes */

/* The last cell also takes the remainder. Small blocks are one cell. */
static inline uint64_t stale_cell_bytes(uint64_t block_bytes)
{
    return block_bytes < BLOCK_LARGE_BYTES ? block_bytes
                                           : block_bytes / STALE_CELLS & ~(uint64_t)63;
}

/*
 * For a block that the host has yet to receive, whose first `kept_bytes` realloc carried over.
 * Lock-free, and takes at most about 1% of the elapsed time: beyond that, blocks go unmarked.
 */
void stale_mark(block_id id, const struct block *block, uint64_t kept_bytes, uint64_t elapsed_ns);

/* A bit for each cell that is stale. A `copy` of all of the block spares a read. In a session. */
unsigned stale_cells(struct residency *residency, uintptr_t start, uint64_t bytes,
                     const uint64_t notes[STALE_NOTES], const char *copy);

#endif
