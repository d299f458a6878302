/* Holds each process's savable memory to a budget. */
#ifndef REDSPY_FINDINGS_BUDGET_H
#define REDSPY_FINDINGS_BUDGET_H

#include "findings/memory.h"

struct accepted_sites {
    const char *glob;
    size_t matches; /* counted by budget_judge */
};

struct budget {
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
    size_t processes_over;
    LIST(const struct memory_site *) ignored;
    /* The process that is furthest over the budget, or else nearest to it. */
    const struct process *process;
    uint64_t savable_bytes, allowed_bytes;
    LIST(struct budget_entry) entries; /* the findings that count in it, largest first */
};

/* What counts is a report's headline figure, less the accepted sites. */
struct budget_result budget_judge(struct pool *pool, const struct report *report,
                                  struct budget *budget);

#endif
