/* An instruction that a probe is wanted on. Sites are numbered from 0 and never freed. */
#ifndef REDSPY_PROBES_SITE_H
#define REDSPY_PROBES_SITE_H

#include <stdatomic.h>

#include "probes/proof.h"

struct client;

enum placement {
    PLACED_JUMP,
    PLACED_BREAKPOINT,
    SKIPPED_DOUBTFUL,    /* it may be data */
    SKIPPED_UNMOVABLE,   /* no copy of it can be made */
    SKIPPED_NO_ROOM,     /* no memory for a trampoline within reach */
    SKIPPED_UNWRITABLE,  /* the system refuses to change or add code */
    SKIPPED_UNTRAPPABLE, /* its patch may trap, and SIGTRAP may be blocked */
    PLACEMENTS,
};

struct site {
    const struct client *client;
    uintptr_t address; /* where its module was loaded last */
    uint32_t index;
    enum placement placement;
    enum operation operation;
    uint8_t bits;
    struct proof proof;
    _Atomic bool traced;
    _Atomic uint32_t breakpoint_hits;

    /* Executions by threads that could get no meter, as in a child of vfork. */
    _Atomic uint64_t stray_executions, stray_powers_of_two;
};

/* Zeroed but for its index, or NULL. In a session, one caller at a time. */
struct site *site_add(void);

/* Lock-free. */
uint32_t site_count(void);
struct site *site_at(uint32_t index);

#endif
