/*
 * Works out what a thread is about to do, one instruction at a time, on a copy of its registers
 * and an overlay of its memory. Nothing of the thread's is changed. One caller at a time, on that
 * thread, with signals blocked.
 */
#ifndef REDSPY_WORK_FOLLOWER_H
#define REDSPY_WORK_FOLLOWER_H

#include "work/copy.h"

struct access {
    uintptr_t address;
    size_t bytes; /* 0 if there was none */
    _Alignas(8) uint8_t value[VECTOR_BYTES];
};

/* An instruction, or up to 64 bytes of a repeated one. */
struct step {
    struct copy *copy;
    struct access load, store;
    _Alignas(8) uint8_t overwritten[VECTOR_BYTES];
};

/* Needs decoder_load. `lines` is as for overlay_start. NULL if the memory is refused. */
struct cpu *follower_start(size_t lines);

/* Forgets what it has seen of memory. The caller fills in the registers. */
void follower_begin(void);

/* The instruction at cpu->ip, until the next call, or NULL if that cannot be read. */
struct copy *follower_look(void);

/* Carries out step->copy, which is that one. False if it cannot. */
bool follower_step(struct step *step);

#endif
