/* Whether a site is only read, or still changes: from digests, and from looks at other moments. */
#ifndef REDSPY_FINDINGS_WRITES_H
#define REDSPY_FINDINGS_WRITES_H

#include "findings/patterns.h"

/* The claims of one pattern at each moment when it saved something, in order of time. */
typedef LIST(const struct claim *) claim_list;

struct write_evidence {
    enum writes writes;
    bool is_work_array; /* it is rewritten again and again, or mostly holds something else */
};

struct write_evidence writes_judge(const struct process *process, const claim_list *claims);

#endif
