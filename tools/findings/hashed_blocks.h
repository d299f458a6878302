/* The hashed blocks that one process holds, and when. */
#ifndef REDSPY_FINDINGS_HASHED_BLOCKS_H
#define REDSPY_FINDINGS_HASHED_BLOCKS_H

#include "findings/memory.h"
#include "findings/overlap.h"

struct hashed_block {
    const struct process *process;
    const struct memory_site *site;
    struct block_hash block;
    uint64_t remaining_bytes; /* resident, less what the site's finding would save */
    struct interval interval; /* since the epoch */
};

typedef LIST(struct hashed_block) hashed_block_list;

/*
 * Adds what a site held when it was last seen to be large, so blocks that start out equal
 * and then diverge are left out.
 */
void hashed_blocks_add(struct pool *pool, const struct memory_site *site,
                       const struct history *history, hashed_block_list *blocks);

#endif
