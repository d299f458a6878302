/* What a reader of the findings should beware of. */
#ifndef REDSPY_FINDINGS_CAVEATS_H
#define REDSPY_FINDINGS_CAVEATS_H

#include "findings/report.h"

enum caveat_weight {
    CAVEAT_REMARK, /* the verdict is conclusive all the same */
    CAVEAT_DOUBT,  /* a part of the run went unseen */
    CAVEAT_LACK,   /* not even that part's figures can be trusted */
};

enum caveat_flag {
    CAVEAT_OF_PEAK = 1 << 0,     /* it bears on peak RSS */
    CAVEAT_OF_FINDINGS = 1 << 1, /* it bears on what the scan found */
    CAVEAT_MINOR = 1 << 2,       /* a summary leaves it out */
    CAVEAT_OBVIOUS = 1 << 3,     /* a text report shows as much without it */
    CAVEAT_OF_NAMES = 1 << 4,    /* it bears only on names and lines, so findings come first */
};

struct caveat {
    const char *code; /* redspy-scan(7) lists them */
    const char *text; /* a clause, not yet fit for a terminal */
    enum caveat_weight weight;
    unsigned flags; /* enum caveat_flag */
};

typedef LIST(struct caveat) caveat_list;

/* The weightiest first. Needs all of the report but its verdict. */
caveat_list caveats_of(const struct report *report);

#endif
