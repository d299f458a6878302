/* The one conclusion of a report, which every format shows. */
#ifndef REDSPY_FINDINGS_VERDICT_H
#define REDSPY_FINDINGS_VERDICT_H

#include "findings/caveats.h"

struct verdict {
    const char *headline;        /* a sentence without its full stop */
    uint64_t peak_savable_bytes; /* MODEL_UNKNOWN if the peak has no account */
    bool conclusive;             /* no caveat is more than a remark */
    caveat_list caveats;
};

/* Needs the rest of the report. */
const struct verdict *verdict_build(const struct report *report);

#endif
