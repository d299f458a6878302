/* One site in one process over time, and what can be concluded from that. */
#ifndef REDSPY_FINDINGS_HISTORY_H
#define REDSPY_FINDINGS_HISTORY_H

#include "findings/savings.h"

struct history {
    const struct process *process;
    struct claim claim; /* the one to act on; it saves nothing if there is no finding */
    unsigned patterns;  /* 1 << pattern for each that holds beside it, and for itself */
    bool fading;        /* it no longer held when last seen */
    uint64_t snapshots_held, snapshots_live;
    uint64_t site_blocks;    /* all that were live then, whether or not it holds for them */
    uint64_t resident_bytes; /* the most at a moment that counts as evidence */
    uint64_t untouched_bytes;
    double last_read_ms; /* NaN if that was at its end, or the finding does not rest on values */
    trend_list trend;
    const struct site_records *records; /* what it was judged from */
};

/* `records` must last, like the pool of `types`. */
struct history history_judge(struct type_groups *types, const void *site,
                             const struct site_records *records);

#endif
