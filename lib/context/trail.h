/*
 * Spares most walks. Where no library can be unloaded, a walk depends on nothing but the frame that
 * it starts at and the words that it reads of the stack. A trail says where those words lie, and
 * their hash then stands for the walk. Lock-free: a torn trail only gives a hash that is not known.
 */
#ifndef REDSPY_CONTEXT_TRAIL_H
#define REDSPY_CONTEXT_TRAIL_H

#include "context/context.h"

enum { TRAIL_MOST_WORDS = 63, TRAIL_FIRST_BP = UINT16_MAX };

struct trail {
    uintptr_t first_sp;
    uintptr_t bp_from; /* the word that the current frame's bp came from; 0 for the first frame's */
    size_t count;      /* above TRAIL_MOST_WORDS if the walk can have no trail */
    uint16_t words[TRAIL_MOST_WORDS]; /* counted from first_sp */
};

ALWAYS_INLINE void trail_give_up(struct trail *trail)
{
    trail->count = TRAIL_MOST_WORDS + 1;
}

/* An address of 0 is for the first frame's bp. */
ALWAYS_INLINE void trail_add(struct trail *trail, uintptr_t address)
{
    uintptr_t word = (address - trail->first_sp) / sizeof address;
    if (trail->count >= TRAIL_MOST_WORDS || (address && word >= TRAIL_FIRST_BP))
        trail_give_up(trail);
    else
        trail->words[trail->count++] = address ? (uint16_t)word : TRAIL_FIRST_BP;
}

/* Keeps a walk's trail for the next stack that starts at such a frame. Returns its hash, or 0. */
uint64_t trail_keep(const struct trail *trail, const struct machine_frame *frame);

/* The hash of what lies now along the trail that was kept for such a frame, or 0. */
uint64_t trail_follow(const struct machine_frame *frame);

#endif
