/* The record of the probes that sample: redspy-work(7). */
#ifndef REDSPY_PROFILE_WORK_H
#define REDSPY_PROFILE_WORK_H

#include "profile/record.h"

enum waste { SILENT_STORE, DEAD_STORE, REDUNDANT_LOAD, REPEATED_CALL, WASTES };

/* Each ends with NULL. */
extern const char *const work_kinds[], *const work_probes[];

/* What happened at a site's other context: "written before at", and so on. */
extern const char *const work_other_places[WASTES];

struct work_site {
    enum waste kind;
    const struct context *context, *other, *callee; /* the last two may be NULL */
    struct object object;
    double ticks;    /* spent on it */
    double fraction; /* of those, wasted */
    double special;  /* of the waste: nearly equal, freed, or part of a scan */
    uint64_t samples, watched;
};

struct work_record {
    double cpu_ms, timed_ms;
    uint64_t ticks, bursts, instructions;
    bool watchpoints, threads;
    LIST(struct work_site) sites;
};

void work_parse(struct record record);

bool work_is_probe(const char *name);

#endif
