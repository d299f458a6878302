/* Divisions and fences: one finding for each instruction that ran, over all processes. */
#ifndef REDSPY_FINDINGS_PROBES_H
#define REDSPY_FINDINGS_PROBES_H

#include "profile/probes.h"

typedef LIST(const struct process *) probed_processes;

struct division_finding {
    struct division division;
    probed_processes processes;
    bool divisors_exact; /* every execution's divisor is listed; else counts are lower bounds */
    const char *advice;  /* a sentence, or NULL */
};

struct fence_finding {
    struct fence fence;
    probed_processes processes;
    bool twin_needed;     /* so is another copy that the compiler made of its source line */
    bool flagged;         /* redundant or over-synchronized */
    const char *evidence; /* a sentence, which says whether it is proved or observed */
    const char *advice;   /* a sentence, or NULL */
};

/* The sites of one kind, each module counted once. */
struct probe_coverage {
    struct site_counts sites; /* nothing else of the kind is there unless sites.searched */
    uint64_t found, skipped;
    uint64_t executions;
    bool exact;
};

struct probe_findings {
    struct probe_coverage coverage[PROBE_KINDS];
    uint64_t power_of_two;
    uint64_t flagged_executions;
    LIST(struct division_finding *) divisions; /* most executed first */
    LIST(struct fence_finding *) fences;       /* flagged ones first, then likewise */
};

/* Never NULL. */
const struct probe_findings *probe_findings_build(struct model *model);

#endif
