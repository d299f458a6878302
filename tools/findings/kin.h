/* Blocks that share a type in the source, so that a new type has to suit them all: those of one
 * site, at every moment and in every process. */
#ifndef REDSPY_FINDINGS_KIN_H
#define REDSPY_FINDINGS_KIN_H

#include "findings/patterns.h"

/* Starts zeroed, but for the pool. */
struct kin_index {
    struct pool *pool;
    struct table families;
};

/* `site` is any pointer that stands for the contents' site. Add all before judging any. */
void kin_add(struct kin_index *index, const void *site, const struct contents *contents);

/* Like patterns_judge, but a change of type is derived from the values of all kin. Such a claim's
 * contents are a copy that has their ranges, distinct values and columns. */
struct claims kin_judge(struct kin_index *index, const void *site, const struct contents *contents);

#endif
