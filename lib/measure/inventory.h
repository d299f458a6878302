/*
 * One moment of a process: first what is live and where its resident pages are, then what the
 * sites that the caller wants hold.
 */
#ifndef REDSPY_MEASURE_INVENTORY_H
#define REDSPY_MEASURE_INVENTORY_H

#include "measure/accounting.h"
#include "measure/measure.h"
#include "measure/sites.h"

enum { INVENTORY_MAX_GROUPS = 512 };

/* Starts zeroed, and may be used again once it is released. */
struct inventory {
    struct measure measure;
    extent_list extents;
    target_list targets;
    site_list sites;
    struct accounting accounting; /* all 0 without /proc */
    uint64_t live_bytes;          /* the weight of all recorded blocks */
    uint64_t inherited_bytes;     /* resident in those that a forked child leaves to its parent */
    size_t group_count;
    const struct site *group_sites[INVENTORY_MAX_GROUPS];
    struct group groups[INVENTORY_MAX_GROUPS];
};

/* Lists the blocks of `least_bytes` or more that have a record, in no order. */
void inventory_list_blocks(struct source *source, uint64_t least_bytes, target_list *targets);

void inventory_list_extents(struct source *source, extent_list *extents);

/*
 * Lists the sites, none of them wanted yet. Both of these set source->out_of_memory if they fail.
 */
void inventory_take(struct inventory *inventory, struct source *source, const struct plan *plan);

/* Measures the sites that are wanted. Their targets' notes then say what was seen. */
void inventory_read(struct inventory *inventory);

/* Makes one block the only site, and wants it. */
void inventory_take_block(struct inventory *inventory, struct source *source,
                          const struct plan *plan, block_id id, const struct block *block);

void inventory_release(struct inventory *inventory);

#endif
