/*
 * Spares most walks. Where no library can be unloaded, a walk depends on nothing but the frame that
 * it starts at, the words that it reads of the stack, and Python's frames. Its trail lists those
 * words. While they are the same, so is the context. Lock-free.
 */
#ifndef REDSPY_CONTEXT_TRAIL_H
#define REDSPY_CONTEXT_TRAIL_H

#include "context/context.h"

enum { TRAIL_MOST_WORDS = 36, TRAIL_VALUE_BITS = 48, TRAIL_FIRST_BP = UINT16_MAX };

struct trail {
    uintptr_t first_sp;
    uintptr_t bp_from; /* the word that the current frame's bp came from; 0 for the first frame's */
    size_t count;      /* above TRAIL_MOST_WORDS if the walk can have no trail */
    bool has_python;
    uint16_t places[TRAIL_MOST_WORDS]; /* in words from first_sp */
};

ALWAYS_INLINE void trail_give_up(struct trail *trail)
{
    trail->count = TRAIL_MOST_WORDS + 1;
}

/* A word that the walk has read, after all that its address depends on. 0 is the first bp. */
ALWAYS_INLINE void trail_add(struct trail *trail, uintptr_t address)
{
    uintptr_t place = (address - trail->first_sp) / sizeof address;
    if (trail->count >= TRAIL_MOST_WORDS || (address && place >= TRAIL_FIRST_BP))
        trail_give_up(trail);
    else
        trail->places[trail->count++] = address ? (uint16_t)place : TRAIL_FIRST_BP;
}

/* Of a walk from that frame which has just reached the root. */
void trail_keep(const struct trail *trail, const struct machine_frame *frame, context_id context);

/* The context, if the stack is as a walk from such a frame has found it; or 0. */
context_id trail_recall(const struct machine_frame *frame);

#endif
