/* What all bursts have shown of each instruction, for each kind of waste. One caller at a time. */
#ifndef REDSPY_WORK_SITES_H
#define REDSPY_WORK_SITES_H

#include "objects/object.h"

enum waste { SILENT_STORE, DEAD_STORE, REDUNDANT_LOAD, REPEATED_CALL, WASTES };

/* An instruction in libc is counted at the call that led there. */
struct work_site {
    uintptr_t ip;
    enum waste kind;
    uint32_t burst; /* the last that met it */

    /* Operations, or bytes for stores. */
    uint64_t operations, wasted;
    uint64_t special; /* of the wasted: nearly equal, freed, or part of a scan */
    uint64_t open;    /* the other half of their pair lay beyond the burst */

    uint32_t watched, watched_wasted;    /* a sample of the open ones */
    uint32_t samples, last_wasted_burst; /* bursts and watches that saw waste */
    double ticks;                        /* spent on it: each by its share of a burst's steps */
    uintptr_t other_ip, callee;
    bool is_constant; /* what it loads is the compiler's */

    uint32_t next_naming; /* at that many samples */
    context_id context;
    struct object object;

    /* Within a burst. The judge of its kind owns all but the first two. */
    uint64_t steps;
    struct work_site *next_met;
    uint64_t last_step, last_address, last_value, stride, link;
    uint32_t strides, links, unclaimed, unclaimed_open;
};

bool sites_start(void);
void sites_forget(void);

/* Finds or adds it, clearing what belongs to an earlier burst. NULL if the table is full. */
struct work_site *sites_meet(enum waste kind, uintptr_t ip);

/* Numbers count up from 1. */
uint32_t sites_number(const struct work_site *site);
struct work_site *sites_at(uint32_t number);
uint32_t sites_count(void);

void sites_note_waste(struct work_site *site, uint64_t operations, uintptr_t other_ip);
void sites_end_burst(uint64_t steps, unsigned ticks);

/* The wasted share of its operations, with the open ones judged by those that were watched. */
double sites_fraction(const struct work_site *site);

#endif
