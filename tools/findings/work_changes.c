#include "findings/work_changes.h"

#include <string.h>

static const struct work_finding *find(const struct work_findings *findings, const char *id)
{
    LIST_EACH (finding, findings->all)
        if (!strcmp((*finding)->id, id))
            return *finding;
    return NULL;
}

/* By time, since a fix elsewhere raises every other share. Sampled times vary by half. */
static enum change_kind kind_of(const struct work_finding *before, const struct work_finding *after)
{
    if (!before || !after)
        return after ? CHANGE_NEW : CHANGE_GONE;
    return after->cpu_ms > 2 * before->cpu_ms   ? CHANGE_GROWN
           : before->cpu_ms > 2 * after->cpu_ms ? CHANGE_SHRUNK
                                                : CHANGE_SAME;
}

bool work_changes_are_known(const struct work_findings *before, const struct work_findings *after)
{
    return !before->too_few && !after->too_few;
}

work_change_list work_changes_between(struct pool *pool, const struct work_findings *before,
                                      const struct work_findings *after)
{
    work_change_list changes = {0};
    if (!work_changes_are_known(before, after))
        return changes;
    LIST_EACH (finding, after->shown) {
        const struct work_finding *old = find(before, (*finding)->id);
        *LIST_ADD(pool, changes) =
            (struct work_change){kind_of(old, *finding), old, *finding, *finding};
    }
    LIST_EACH (finding, before->shown) {
        const struct work_finding *new = find(after, (*finding)->id);
        if (!new || (new->minor && after->shown.count < after->all.count))
            *LIST_ADD(pool, changes) =
                (struct work_change){kind_of(*finding, new), *finding, new, new ? new : *finding};
    }
    return changes;
}
