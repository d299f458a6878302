/* Follows a thread from where it was interrupted, and shows each step to the judges. */
#ifndef REDSPY_WORK_BURST_H
#define REDSPY_WORK_BURST_H

#include "work/judges.h"

struct burst {
    const ucontext_t *context;
    bool names;       /* it is in a session, and sites are to get contexts and objects */
    uint64_t time_ns; /* it ends after about that long, unless this is 0 */

    uint64_t steps;
    unsigned ticks; /* that it stands for: if it took too long, the next is to be left out */
    struct question questions[WORK_KINDS];
};

/* Needs decoder_load. A burst can touch that many lines of memory: see overlay_start. */
bool burst_start(size_t lines);

/* As for the follower: one at a time, on that thread, with signals blocked. */
void burst_run(struct burst *burst);

#endif
