/* The words of a finding of wasted work. */
#ifndef REDSPY_FINDINGS_WORK_ADVICE_H
#define REDSPY_FINDINGS_WORK_ADVICE_H

#include "findings/work.h"
#include "symbols/source_files.h"

/* Fills in `data`, `evidence` and `advice`. */
void work_advice_for(struct pool *pool, struct source_files *files, struct work_finding *finding);

/* The function of a repeated call, or "". glibc's __cos_fma is cos. */
const char *work_advice_callee(struct pool *pool, const struct work_site *site);

#endif
