/* What RSS is made of in one snapshot of each process: every site, finding or not, and the rest. */
#ifndef REDSPY_FINDINGS_ACCOUNT_H
#define REDSPY_FINDINGS_ACCOUNT_H

#include "findings/memory.h"

/* A site in one process's snapshot. */
struct account_entry {
    const struct memory_site *site;
    const struct history *history;
    const struct object *object; /* its largest block */
    struct block_total total;
    uint64_t read_bytes; /* then, or else at another time */
    bool estimated;
    struct element element; /* its name is NULL if it was never read */
};

struct account {
    const struct process *process;
    const struct snapshot *snapshot;      /* NULL if the process has no such snapshot */
    LIST(struct account_entry *) entries; /* largest first */
    uint64_t read_bytes, unread_bytes;    /* of those; what was sampled counts as read */
};

/* A site in all processes. */
struct account_site {
    const struct account_entry *largest;
    LIST(const struct process *) processes;
};

struct accounts {
    struct account *of;            /* by process index */
    const struct account *largest; /* of the process with the highest peak; NULL if none has one */
    LIST(struct account_site) sites; /* largest first */
};

/* A line of a table that adds up to the snapshot's RSS. */
struct account_row {
    uint64_t bytes;
    const struct account_entry *entry; /* NULL for what is no site */
    const char *label;                 /* for that */
    const char *status; /* "#2", "no redundancy" or "not read"; may be NULL without an entry */
    bool unread;        /* the status says so, of all of it or a part */
    const struct memory_site *finding; /* the one that the status names, or NULL */
    /* What findings would save of it then: those that count in the totals, and the others. */
    uint64_t savable_bytes, unsure_bytes;
};

typedef LIST(struct account_row) account_row_list;

/* The snapshot with that number or label, or the "last"; of several, the highest. Else NULL. */
const struct snapshot *account_find_snapshot(const struct process *process, const char *choice);

/* At those snapshots or, without a choice, at each peak. Needs report->memory. */
const struct accounts *account_build(const struct report *report, const char *choice);

/* The same at any snapshots, by process index; each may be NULL. */
const struct accounts *account_build_at(struct pool *pool, const struct report *report,
                                        const struct snapshot *const *by_process);

/* The largest sites, then the other parts. What is below `least_bytes` is left to the last row. */
account_row_list account_rows(struct pool *pool, const struct report *report,
                              const struct account *account, size_t most_sites,
                              uint64_t least_bytes);

/* The process that a report is named for: that whose account is shown, or else the one that could
 * save most or, of a script's shells and tools, the largest. */
const struct process *account_leading_process(const struct report *report);

/* The share of that process's peak that was read. */
double account_inspected_share(const struct report *report);

#endif
