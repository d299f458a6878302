/*
 * Gives a new block the marks of measure/stale.h. Nothing is ever written to the block, and only
 * pages in RAM are read: another would be faulted in, or wait for ever on a userfaultfd.
 */
#ifndef REDSPY_SCAN_MARKING_H
#define REDSPY_SCAN_MARKING_H

#include "measure/block.h"

/*
 * For a block that the host has yet to receive, whose first `kept_bytes` realloc carried over.
 * Lock-free, and takes at most about 1% of the elapsed time: beyond that, blocks go unmarked.
 */
void marking_mark(block_id id, const struct block *block, uint64_t kept_bytes, uint64_t elapsed_ns);

#endif
