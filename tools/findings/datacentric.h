/* Redundant bytes by data object, whoever analysed it. */
#ifndef REDSPY_FINDINGS_DATACENTRIC_H
#define REDSPY_FINDINGS_DATACENTRIC_H

#include "findings/report.h"

/* An allocation context, a static variable, or else an array's name. */
struct data_site {
    const struct object *object;
    const char *name;
    uint64_t bytes; /* the most that any one analysis found, so none count twice */
    size_t order;
};

struct data_branch {
    LIST(struct data_site *) sites; /* largest first */
    uint64_t bytes;
};

struct data_view {
    struct data_branch branches[OBJECT_UNKNOWN + 1]; /* by kind; mappings count as heap */
    uint64_t bytes;
};

/* Of what the rest of the report shows. */
const struct data_view *datacentric_build(const struct report *report);

#endif
