/* How a finding differs among the processes that have it. */
#ifndef REDSPY_FINDINGS_SPREAD_H
#define REDSPY_FINDINGS_SPREAD_H

#include "findings/memory.h"

/* By saving. Of an even number of processes, the median is the lower of the middle two. */
struct spread {
    const struct history *least, *median, *most;
};

struct spread spread_of(const struct memory_site *finding);

#endif
