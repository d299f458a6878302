/* A site at each moment when it was read, with the patterns that held then. */
#ifndef REDSPY_FINDINGS_SIGHTINGS_H
#define REDSPY_FINDINGS_SIGHTINGS_H

#include "findings/type_groups.h"

struct sighting {
    const struct contents *const *contents; /* of one snapshot, or one block as it was freed */
    size_t count;
    const struct snapshot *snapshot; /* NULL for such a block */
    double time_ms;
    struct block_total total;
    uint64_t untouched_bytes;
    struct claims claims;
    bool uniform; /* all zero or constant */
    bool counts;  /* as evidence */
};

typedef LIST(struct sighting) sighting_list;

/* In order of time, in `pool`. What their claims point to lasts as long as `types`. */
sighting_list sightings_of(struct pool *pool, struct type_groups *types, const void *site,
                           const struct site_records *records);

/* An array that still has its initial value does not speak against what it holds later. */
bool sightings_hold(const struct sighting *sighting, enum pattern pattern);

void sightings_add_total(struct block_total *sum, struct block_total more);

#endif
