/* What single-stepping saw between barriers, and what follows from it for a fence. Pure. */
#ifndef REDSPY_PROBES_TRACE_H
#define REDSPY_PROBES_TRACE_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/compiler.h"

enum { TRACE_MAX_EVENTS = 48, EVIDENCE_MAX_CONTEXTS = 32 };

/* In place of a site's index. */
#define TRACE_BARRIER UINT32_MAX   /* one that is not judged */
#define TRACE_END (UINT32_MAX - 1) /* what came next was not seen */

struct trace_event {
    uint32_t site;
    uint32_t context; /* the calling context of a fence, or 0 */
    uint8_t before;   /* enum effect, since the previous event; for the first, as far as is known */
};

/* Its thread may still be adding events. */
struct trace {
    _Atomic uint32_t count;
    struct trace_event events[TRACE_MAX_EVENTS];
    struct trace *next;
};

struct context_set {
    uint32_t count, ids[EVIDENCE_MAX_CONTEXTS];
};

/* Samples of one fence, by what they showed. */
struct evidence {
    uint32_t empty;   /* one of its windows had no access */
    uint32_t ordered; /* no store before it, or no load after it */
    uint32_t needed;  /* both */
    uint32_t looping; /* it ran again and again in a loop that only loads */
    uint32_t weak;    /* a non-temporal access or a cache flush */

    /*
     * A trace starts at a fence, blind to the stores before, and ends where it cannot follow. So a
     * caller that needs a shared fence may never be seen to, while another is seen not to.
     */
    uint32_t suspicious;        /* unsettled, but a store before and a load after are possible */
    struct context_set doubted; /* where the window before was not seen whole */
    struct context_set cleared; /* where it was, and had no store */
    bool beyond_clearing;
};

/* Whether some suspicious sample is not explained by another in the same calling context. */
bool trace_leaves_doubt(const struct evidence *evidence);

/* Whether a fence is to be taken as removed. */
typedef bool trace_filter(uint32_t site, const void *argument);

/* Adds the trace's samples of a fence. Neither it nor a removed fence bounds its windows. */
void trace_examine(const struct trace *trace, uint32_t fence, trace_filter *is_removed,
                   const void *argument, struct evidence *evidence);

#endif
