/* Whether the absence of a finding means anything. */
#ifndef REDSPY_FINDINGS_EVIDENCE_H
#define REDSPY_FINDINGS_EVIDENCE_H

#include "findings/report.h"

/* NULL if every process was scanned to its end. Otherwise a clause that says which was not. */
const char *evidence_lack(struct pool *pool, const struct report *report);

#endif
