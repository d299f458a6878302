/* Blocks that several processes of one host each hold a private copy of, at the same time. */
#ifndef REDSPY_FINDINGS_REPLICAS_H
#define REDSPY_FINDINGS_REPLICAS_H

#include "findings/memory.h"

/* One process's part in a site's replicas. */
struct replica_holder {
    const struct process *process;
    uint64_t blocks;
    uint64_t copied_bytes;  /* resident in those that another process could provide */
    uint64_t savable_bytes; /* what is left of that after the site's own finding */
};

/* A site's replicas, on the host where sharing them would save most. */
struct replica_site {
    const struct memory_site *site;
    const char *host;
    size_t hosts;                                 /* that have any */
    LIST(const struct replica_holder *) holders;  /* in the model's order */
    const struct memory_site *original;           /* another site that has the copy to keep */
    uint64_t blocks, copied_bytes, savable_bytes; /* summed over the holders */
    const char *advice;
};

struct replicas {
    LIST(struct replica_site *) sites; /* those to show, by saving */
};

/* Never NULL. Needs report->memory. */
const struct replicas *replicas_build(const struct report *report);

#endif
