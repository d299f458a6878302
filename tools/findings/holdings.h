/* The hashed blocks that one process holds, and when. */
#ifndef REDSPY_FINDINGS_HOLDINGS_H
#define REDSPY_FINDINGS_HOLDINGS_H

#include "findings/memory.h"
#include "findings/overlap.h"

struct holding {
    const struct process *process;
    const struct memory_site *site;
    struct block_hash block;
    uint64_t remaining_bytes; /* resident, less what the site's finding would save */
    struct span span;         /* since the epoch */
};

typedef LIST(struct holding) holding_list;

/*
 * Adds what a site held when it was last seen to be large, so blocks that start out equal
 * and then diverge are left out.
 */
void holdings_add(struct pool *pool, const struct memory_site *site, const struct history *history,
                  holding_list *holdings);

#endif
