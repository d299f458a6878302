/* Blocks that share a type in the source, so that a new type has to suit them all: those of one
 * site, at every moment and in every process. */
#ifndef REDSPY_FINDINGS_TYPE_GROUPS_H
#define REDSPY_FINDINGS_TYPE_GROUPS_H

#include "findings/patterns.h"

/* Starts zeroed, but for the pool. */
struct type_groups {
    struct pool *pool;
    struct table groups;
};

/* An interpreter allocates unrelated arrays at one site. There, only equal sizes are related. */
bool type_groups_go_by_size(const struct object *object);

/* `site` is any pointer that stands for the contents' site. Add all before judging any. */
void type_groups_add(struct type_groups *index, const void *site, const struct contents *contents);

/* Like patterns_judge, but a change of type is derived from the values of its whole group. Such a
 * claim's contents are a copy that has their ranges, distinct values and columns. */
struct claims type_groups_judge(struct type_groups *index, const void *site,
                                const struct contents *contents);

#endif
