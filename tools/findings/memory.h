/* The scan's findings: one for each site, merged over processes and ranked. */
#ifndef REDSPY_FINDINGS_MEMORY_H
#define REDSPY_FINDINGS_MEMORY_H

#include "findings/history.h"
#include "findings/memory_advice.h"
#include "findings/peak.h"
#include "findings/report.h"

/* An allocation context, a static variable or a mapping that the scan saw. The one whose object is
 * of unknown kind is the allocator itself. */
struct memory_site {
    char id[17]; /* the same across runs and, given symbols, across rebuilds that move lines */
    const struct object *object;
    LIST(const struct history *)
    histories; /* each process that saw it, with or without a finding */

    /* The rest is there if it is a finding. */
    const struct history *shown;            /* the process with the largest saving */
    LIST(const struct history *) processes; /* all that have a finding here, in the model's order */
    uint64_t savable_bytes;                 /* that of `shown` */
    struct memory_advice advice;
    const struct object *original; /* what a duplicate equals, if that is another site */
    const char *source;            /* the text of the line that it is titled by, or NULL */
    size_t rank;                   /* its place among the findings that are shown, from 1; else 0 */
    bool minor; /* under 1% of peak RSS, or mostly faded, in each process: listed only with --all */

    uint64_t untouched_bytes; /* the most of any process */
};

struct memory_findings {
    LIST(struct memory_site *) sites;     /* every one, in no order */
    LIST(struct memory_site *) findings;  /* those to show: steady before fading, then by saving */
    LIST(struct memory_site *) untouched; /* those to show, largest first */
    uint64_t untouched_bytes;             /* the most of those in one process at one time */
    size_t hidden_findings;               /* that --all would add */
    struct memory_totals *totals;         /* by process index */
    /* The process that could save most, else the largest; NULL if none took a snapshot. */
    const struct process *leader;
    uint64_t savable_bytes;     /* the leader's */
    bool peak_is_elsewhere;     /* RSS was far higher at a time when little of that was live */
    uint64_t missed_peak_bytes; /* how far its peak was above every snapshot, if far */
    double inspected_share;     /* of the leader's RSS, in its largest snapshot */
    uint64_t unreadable_bytes;  /* the most that any of its snapshots had to skip */
};

/* Never NULL. */
struct memory_findings *memory_findings_build(const struct report *report);

/*
 * Drops the findings that are live in none of these snapshots, but leaves the totals as they are.
 */
void memory_keep_live_in(struct memory_findings *memory, const struct snapshot *const *by_process);

/* MODEL_UNKNOWN if no process took a snapshot. */
static inline uint64_t memory_headline_bytes(const struct memory_findings *memory)
{
    return memory->leader ? memory->savable_bytes : MODEL_UNKNOWN;
}

/* A static variable's, a mapping's, or the expression that leads to a block; else NULL. */
const char *memory_site_name(const struct object *object);

/* Empty totals, by process index. */
struct memory_totals *memory_totals_new(struct pool *pool, const struct model *model);
/* Whether a finding counts in its process's totals: it is exact, steady and not too small. */
bool memory_counts(const struct history *history, bool all);
/* Adds a finding to its process's totals, if it counts there, and returns whether it does. */
bool memory_totals_add(struct memory_totals *by_process, const struct history *history, bool all);

/* What to change at a site, for one of the processes that have a finding there. */
struct memory_advice memory_advise_site(struct pool *pool, const struct memory_site *site,
                                        const struct history *history);

/* What to change in an array that the API analysed. False if no pattern holds. */
bool memory_advise_array(struct pool *pool, const struct array_call *call, struct claim *claim,
                         struct memory_advice *advice);

#endif
