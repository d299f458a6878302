/*
 * Sorts targets into sites: the blocks of one calling context or of merged ones, or one variable.
 */
#ifndef REDSPY_MEASURE_SITES_H
#define REDSPY_MEASURE_SITES_H

#include "measure/merging.h"
#include "measure/target.h"

struct site {
    struct target *targets; /* by context, then by address */
    size_t count;
    struct target largest;
    bool merged;
    struct common_frames frames; /* its context, merged or not */
    struct block_total total;    /* scaled up, for sampled blocks */
    uint64_t overhead_bytes;
    bool wanted;         /* it is to be read */
    uint64_t read_bytes; /* not scaled up */
};

typedef LIST_OF(struct site) site_list;

/* Less than this is too little to be listed. */
uint64_t sites_least_bytes(uint64_t rss_bytes);

/*
 * Reorders the targets, which must then stay. `exact` says that small blocks are no samples, so
 * that a few are enough. The heaviest site comes first.
 */
void sites_form(struct source *source, target_list *targets, uint64_t rss_bytes, bool exact,
                site_list *sites);

#endif
