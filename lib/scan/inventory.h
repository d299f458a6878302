/* What there is to look at: live blocks and static variables, by site. In a session. */
#ifndef REDSPY_SCAN_INVENTORY_H
#define REDSPY_SCAN_INVENTORY_H

#include "base/usage.h"
#include "measure/pages.h"
#include "measure/target.h"
#include "objects/object.h"

enum { INVENTORY_MAX_SITES = 128 };

struct inventory_site {
    struct target *targets; /* by address */
    size_t count;
    uint64_t resident_bytes, absent_bytes; /* scaled, for sampled blocks */
};

struct inventory {
    struct target *targets;
    size_t count, capacity;
    struct inventory_site sites[INVENTORY_MAX_SITES]; /* the heaviest */
    size_t site_count;
    uint64_t live_bytes; /* the weight of all blocks, whether or not they are targets */
};

struct object inventory_object_of(const struct target *target);

/*
 * Whether a forked child has left most of the target as it inherited it. It is then its parent's
 * to report.
 */
bool inventory_is_inherited(struct pages *pages, const struct target *target);

/* Reads now the symbol tables that inventory_take could need. */
void inventory_prepare(void);

/* False if memory ran out. Either way, release it. `forked` says that this is a forked child. */
bool inventory_take(struct inventory *inventory, struct pages *pages, struct usage usage,
                    bool forked);
void inventory_release(struct inventory *inventory);

#endif
