/* What to tell the user about a division or a fence. */
#ifndef REDSPY_FINDINGS_PROBE_ADVICE_H
#define REDSPY_FINDINGS_PROBE_ADVICE_H

#include "findings/probes.h"

/* Each takes a merged finding, and fills in its sentences. */
void probe_advice_for_division(struct pool *pool, struct division_finding *finding);
void probe_advice_for_fence(struct pool *pool, struct fence_finding *finding);

/* The division that ran most gets advice even where no divisor stands out. */
void probe_advice_for_busiest(struct pool *pool, struct division_finding *finding);

#endif
