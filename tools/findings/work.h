/* Wasted work: one finding for each kind of waste on a source line, over all processes. */
#ifndef REDSPY_FINDINGS_WORK_H
#define REDSPY_FINDINGS_WORK_H

#include "findings/caveats.h"
#include "profile/work.h"

struct work_finding {
    const char *id;        /* the same in another build, while the line's text and function are */
    struct work_site site; /* its busiest instruction, with the figures of all */
    double time_share, cpu_ms;
    const char *source, *data; /* the line's text, and the name of what it touches; may be NULL */
    const char *evidence, *advice;
    bool minor; /* shown only with --all */
};

struct work_findings {
    bool sampled;
    bool too_few; /* bursts to tell anything by */
    double cpu_ms;
    uint64_t bursts, instructions;
    LIST(struct work_finding *) all, shown; /* by time share */
    const char *headline;
    caveat_list caveats;
};

/* Never NULL. */
const struct work_findings *work_findings_build(const struct report *report);

#endif
