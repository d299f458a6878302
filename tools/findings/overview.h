/* What a report says first of a run: which process stands for it, and how that ended. */
#ifndef REDSPY_FINDINGS_OVERVIEW_H
#define REDSPY_FINDINGS_OVERVIEW_H

#include "findings/report.h"

/* Of a process that did not end in good order, only lower bounds may be known. */
struct lifetime {
    double time_ms; /* NaN if unknown */
    bool knows_time, knows_peak;
    uint64_t signal; /* that ended it, in good order or not; else 0 */
};

struct overview {
    const struct process *process; /* account_leading_process() */
    size_t images;                 /* the programs that it ran by exec, itself included */
    uint64_t largest_other_bytes;  /* the highest peak of any other process */
    bool mixes_runs;
};

struct lifetime overview_lifetime(const struct process *process);

struct overview overview_of(const struct report *report);

#endif
