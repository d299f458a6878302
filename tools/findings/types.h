/* The memory of each process's account, by declared type. */
#ifndef REDSPY_FINDINGS_TYPES_H
#define REDSPY_FINDINGS_TYPES_H

#include "findings/members.h"
#include "findings/report.h"

struct type_row {
    struct type_figures figures; /* in the process that has the most of it */
    member_advice_list members;
    LIST(const struct process *) processes;
};

struct type_table {
    LIST(struct type_row *) rows; /* by resident bytes */
    uint64_t *typed_bytes;        /* of each account's heap, by process index; or MODEL_UNKNOWN */
};

/* Needs report->accounts. */
const struct type_table *types_build(const struct report *report);

#endif
