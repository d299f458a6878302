/* How the wasted work of two reports differs. */
#ifndef REDSPY_FINDINGS_WORK_CHANGES_H
#define REDSPY_FINDINGS_WORK_CHANGES_H

#include "findings/changes.h"
#include "findings/work.h"

struct work_change {
    enum change_kind kind;
    const struct work_finding *before, *after, *latest; /* as in struct change */
};

typedef LIST(struct work_change) work_change_list;

/* Whether both runs were sampled enough to be compared. */
bool work_changes_are_known(const struct work_findings *before, const struct work_findings *after);

/* Covers the findings that either shows. Empty unless both have enough samples. */
work_change_list work_changes_between(struct pool *pool, const struct work_findings *before,
                                      const struct work_findings *after);

#endif
