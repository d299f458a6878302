/* What a function's code alone says about its fences. Pure. */
#ifndef REDSPY_PROBES_PROOF_H
#define REDSPY_PROBES_PROOF_H

#include "probes/listing.h"

struct proof {
    bool redundant;     /* no store since the last barrier, or no load until the next */
    bool tight;         /* and no access at all: then not even non-temporal stores can need it */
    bool follows_store; /* every path that the function shows has one since the last barrier */
    bool near_weak;     /* the function has non-temporal accesses or cache flushes */
};

struct prover {
    struct listing *listing;
    uint8_t *effects; /* enum effect, at each instruction's offset */
    bool has_weak;
    uint64_t work_left;
};

/* `effects` has room for listing->bytes. */
void proof_begin(struct prover *prover, struct listing *listing, uint8_t *effects);

/*
 * Judges a fence. One found redundant is no barrier to those judged later: each removal is safe
 * in the program that the earlier ones leave, so all are safe at once.
 */
struct proof proof_judge(struct prover *prover, uint32_t offset);

#endif
