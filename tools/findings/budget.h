/* Holds each process's savable memory, and its peak, to a budget. */
#ifndef REDSPY_FINDINGS_BUDGET_H
#define REDSPY_FINDINGS_BUDGET_H

#include "findings/memory.h"

struct accepted_sites {
    const char *glob;
    size_t matches; /* counted by budget_judge */
};

struct budget {
    uint64_t peak_bytes; /* MODEL_UNKNOWN if the peak is free */
    bool limits_savable; /* by the rest */
    bool relative;
    double percent; /* of each process's peak RSS, if it is relative */
    uint64_t bytes; /* otherwise */
    LIST(struct accepted_sites) accepted;
};

struct budget_entry {
    const struct memory_site *site;
    const struct history *history;
    struct memory_advice advice; /* for that process */
};

struct budget_result {
    size_t peaks_over;
    const struct process *highest; /* by peak */

    size_t processes_over; /* by what they could save */
    LIST(const struct memory_site *) ignored;
    /* The process that is furthest over the budget, or else nearest to it. */
    const struct process *process;
    uint64_t savable_bytes, allowed_bytes;
    LIST(struct budget_entry) entries; /* the findings that count in it, largest first */
};

/* What counts is the most that findings save at one time, less the accepted sites. */
struct budget_result budget_judge(struct pool *pool, const struct report *report,
                                  struct budget *budget);

#endif
