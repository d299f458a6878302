/* What a finding saves at each moment, whether or not its site was read then. */
#ifndef REDSPY_FINDINGS_SAVINGS_H
#define REDSPY_FINDINGS_SAVINGS_H

#include "findings/sightings.h"

struct trend_point {
    const struct snapshot *snapshot; /* NULL for a look at a block as it was freed */
    double time_ms;
    uint64_t resident_bytes;
    uint64_t savable_bytes; /* by the leading pattern; 0 where that did not hold */
};

typedef LIST(struct trend_point) trend_list;

/* In order of time, with one point at most for a snapshot. None saves more than the claim. */
trend_list savings_over_time(struct pool *pool, const struct site_records *records,
                             const sighting_list *sightings, const struct claim *claim);

#endif
