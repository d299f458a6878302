/* The one model that every format reads: the profiles, and what was concluded from them. */
#ifndef REDSPY_FINDINGS_REPORT_H
#define REDSPY_FINDINGS_REPORT_H

#include "profile/model.h"

struct report_options {
    bool all;             /* hide nothing for being small or unremarkable */
    bool raw_names;       /* names are not normalized */
    bool overhead;        /* text shows the ledger */
    const char *snapshot; /* the one to show, as --snapshot names it; NULL for the peak */
};

/* All of it lives in the model's pool. */
struct report {
    struct model *model;
    struct report_options options;
    uint64_t peak_rss_bytes;                /* the largest of any process */
    notice_list notices;                    /* of all processes, each once */
    const struct array_trends *arrays;      /* findings/trends.h */
    const struct register_lines *registers; /* findings/register_lines.h */
    const struct memory_findings *memory;
    const struct accounts *at_peak, *accounts; /* findings/account.h; the second are shown */
    const struct replicas *replicas;           /* findings/replicas.h */
    const struct type_table *types;            /* findings/types.h */
    const struct probe_findings *probes;
    const struct work_findings *work;
    const struct data_view *data;  /* findings/datacentric.h */
    const struct verdict *verdict; /* findings/verdict.h */
};

/* The model's symbols must have been resolved, and its names applied. */
struct report *report_build(struct model *model, struct report_options options);

#endif
