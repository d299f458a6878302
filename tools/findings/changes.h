/* How the findings of two reports differ. */
#ifndef REDSPY_FINDINGS_CHANGES_H
#define REDSPY_FINDINGS_CHANGES_H

#include "findings/growth.h"
#include "findings/memory.h"

enum change_kind {
    CHANGE_NEW,
    CHANGE_GROWN,
    CHANGE_SHRUNK,
    CHANGE_GONE,
    CHANGE_SAME,
    CHANGE_KINDS
};
extern const char *const change_names[CHANGE_KINDS];

struct change {
    enum change_kind kind;
    const struct memory_site *before, *after; /* NULL on a side that has no such finding */
    const struct memory_site *latest;         /* the later of them that is there */
    int64_t savable_bytes;                    /* after less before */
};

struct changes {
    const struct report *before, *after;
    LIST(struct change) list; /* by kind, then largest first */
    size_t counts[CHANGE_KINDS];
    growth_list growth;
    LIST(const char *) caveats; /* why the comparison may mislead */
};

/* Covers the findings that either report shows. One that the other hides for being small is
 * therefore grown or shrunk, and not new or gone. */
struct changes changes_between(struct pool *pool, const struct report *before,
                               const struct report *after);

#endif
