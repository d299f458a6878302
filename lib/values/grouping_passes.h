/* The passes that grouping_compute makes. Each returns false if memory ran out. */
#ifndef REDSPY_VALUES_GROUPING_PASSES_H
#define REDSPY_VALUES_GROUPING_PASSES_H

#include "values/grouping.h"

/* Which elements are a group's: those that match its founder and none of its rivals. */
struct membership {
    uint64_t founder; /* as chunk_mark_value takes it */
    size_t rival_count;
    uint64_t rivals[2]; /* the nearest earlier founders, below and above */
};

struct grouping_job {
    const struct grouping_request *request; /* not empty */
    const struct kernel_tools *tools;
    struct grouping *result;
    struct membership memberships[GROUPING_MAX_GROUPS]; /* of result->groups */
};

/* The fewest members that a listed group has. */
static inline uint64_t grouping_threshold(const struct grouping_request *request)
{
    return request->count < 10 ? 2 : request->count / 10 + 1;
}

/* One of these finds every figure, the adjacent indexes, and the groups in any order. */
bool grouping_count_exact(struct grouping_job *job);
bool grouping_count_approximate(struct grouping_job *job);

/* This then adds the groups' indexes and the map. */
bool grouping_locate(const struct grouping_job *job);

#endif
