/* Finds a module's sites and gives them trampolines, changing no code. One session at a time. */
#ifndef REDSPY_PROBES_PLAN_H
#define REDSPY_PROBES_PLAN_H

#include "probes/arena.h"
#include "probes/client.h"
#include "probes/patch.h"
#include "state/settings.h"

/* A function whose calls a client wants to see. */
struct hook {
    uintptr_t address;
    size_t bytes; /* used where the unwind tables do not cover it */
    const struct client *client;
};

/* The hook for the function at `address`, whose bytes must be readable. */
struct hook plan_hook(uintptr_t address, size_t bytes, const struct client *client);

struct wishes {
    const struct client *clients[PROBE_KINDS]; /* or NULL */
    const struct hook *hooks;                  /* in order of address */
    size_t hook_count;
    bool no_traps; /* a site whose patch might trap is skipped */
};

struct plan {
    /* Given. Sites from next_site to reused_end are those of an earlier load of the same code. */
    const struct functions *functions;
    const struct wishes *wishes;
    uint32_t next_site, reused_end;
    bool may_shed; /* no other thread can be writing to the module */

    /* Made. The caller frees `patches`. */
    struct arena arena;
    struct patch *patches; /* in order of address */
    size_t patch_count, patch_capacity;
    uint64_t code_bytes;
    bool out_of_memory;
    bool sets_signals; /* a function seems to make rt_sigaction or rt_sigprocmask calls itself */
};

void plan_module(struct plan *plan);

#endif
