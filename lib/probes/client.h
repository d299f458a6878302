/* What the engine asks of each kind of probe. */
#ifndef REDSPY_PROBES_CLIENT_H
#define REDSPY_PROBES_CLIENT_H

#include "probes/hit.h"
#include "probes/site.h"

struct client {
    /* The routine of hit.S that trampolines call. */
    void (*entry)(void);

    unsigned operations;  /* OPERATION_BIT of each kind of instruction that it probes */
    bool counts_divisors; /* in the trampoline, which calls `entry` only when that is due */
    bool wants_proof;     /* in site->proof */
    bool budgeted;        /* a breakpoint may be taken out once it has cost enough */

    /*
     * Called before the instruction runs, whenever `entry` does not deal with it alone. It is on
     * the host's stack and outside a session, with every register saved.
     */
    void (*on_hit)(struct site *site, struct hit *hit);

    /* Writes the final record of each site that has run. In a session. */
    void (*write)(void);
    /* If not NULL, lets interim records be written again: after those, or in a forked child. */
    void (*resume)(void);
};

#endif
