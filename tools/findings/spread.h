/* How a finding differs among the processes that have it. */
#ifndef REDSPY_FINDINGS_SPREAD_H
#define REDSPY_FINDINGS_SPREAD_H

#include "findings/memory.h"

/* By saving. Of an even number of processes, the median is the lower of the middle two. */
struct spread {
    const struct history *least, *median, *most;
};

struct spread spread_of(const struct memory_site *finding);

/* Amends the advice for one process of a site, where it would lose what other processes hold. */
void spread_qualify(struct pool *pool, const struct memory_site *site, struct memory_advice *advice,
                    const struct history *advised);

#endif
