/* One site in one process over time, and what can be concluded from that. */
#ifndef REDSPY_FINDINGS_HISTORY_H
#define REDSPY_FINDINGS_HISTORY_H

#include "findings/type_groups.h"

struct trend_point {
    const struct snapshot *snapshot; /* NULL for a look at a block as it was freed */
    double time_ms;
    uint64_t resident_bytes;
    uint64_t savable_bytes; /* by the leading pattern; 0 where that did not hold */
};

struct history {
    const struct process *process;
    struct claim claim; /* the one to act on; it saves nothing if there is no finding */
    unsigned patterns;  /* 1 << pattern for each that holds beside it, and for itself */
    bool fading;        /* it no longer held when last seen */
    uint64_t snapshots_held, snapshots_live;
    uint64_t site_blocks;    /* all that were live then, whether or not it holds for them */
    uint64_t resident_bytes; /* the most at a moment that counts as evidence */
    uint64_t untouched_bytes;
    LIST(struct trend_point) trend;
    const struct contents *const *contents; /* what it was judged from */
    size_t contents_count;
};

/* `contents` are the site's, in order of time. They must last, like the pool of `types`. */
struct history history_judge(struct type_groups *types, const void *site,
                             const struct process *process, const struct contents *const *contents,
                             size_t count);

#endif
