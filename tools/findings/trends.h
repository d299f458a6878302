/* Folds the calls that analysed an array of one name from one context, in any process. */
#ifndef REDSPY_FINDINGS_TRENDS_H
#define REDSPY_FINDINGS_TRENDS_H

#include "profile/arrays.h"

struct array_trend {
    LIST(const struct array_call *) calls; /* by process, then in call order */
    size_t reported_calls, processes;
    double least, most;             /* redundancy */
    const struct array_call *shown; /* the last that was reported, or else the last */
    size_t order;                   /* of its first call */
};

struct array_trends {
    LIST(struct array_trend *) trends; /* reported ones first, by their redundant bytes */
    size_t calls, reported_trends;
};

const struct array_trends *trends_build(struct model *model);

/* The bytes of the elements that repeat an earlier one. */
uint64_t trends_redundant_bytes(const struct array_call *call);

#endif
