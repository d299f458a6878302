/* Names probed instructions in a way that survives a rebuild. */
#ifndef REDSPY_FINDINGS_PROBE_IDS_H
#define REDSPY_FINDINGS_PROBE_IDS_H

#include "findings/probes.h"

/* A hash of the instruction's function and of its place among those of its kind that ran there. Its
 * context, which it must have, is only a sample, so callers have no part. */
const char *probe_ids_of(struct pool *pool, const struct probe_findings *probes,
                         enum probe_kind kind, const struct probe_count *count);

#endif
