/* Whether the absence of a finding means anything. Both functions give clauses, for people. */
#ifndef REDSPY_FINDINGS_EVIDENCE_H
#define REDSPY_FINDINGS_EVIDENCE_H

#include "findings/report.h"

typedef LIST(const char *) clause_list;

/* NULL if every process was scanned to its end. Otherwise says which was not. */
const char *evidence_lack(struct pool *pool, const struct report *report);

/* Why the scan may have seen only a part of memory: each notice once, and poor coverage. */
clause_list evidence_doubts(struct pool *pool, const struct report *report);

#endif
