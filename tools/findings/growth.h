/* The sites and types that hold more in one report than in an earlier one, finding or not. */
#ifndef REDSPY_FINDINGS_GROWTH_H
#define REDSPY_FINDINGS_GROWTH_H
#include "findings/report.h"

struct growth {
    const char *id;
    const struct object *object; /* of a site; or else */
    const char *type;
    uint64_t old_bytes, new_bytes; /* resident */
    bool estimated, is_noise;
};

typedef LIST(struct growth) growth_list;

/* What grew most comes first. Empty unless both have an account. */
growth_list growth_between(struct pool *pool, const struct report *before,
                           const struct report *after);

#endif
