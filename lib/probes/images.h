/* The modules that have been searched for sites, and the way from an address to its patch. */
#ifndef REDSPY_PROBES_IMAGES_H
#define REDSPY_PROBES_IMAGES_H

#include "probes/plan.h"

/* A module as the loader has it. */
struct loaded_module {
    const void *link_map;
    const char *path;
    uintptr_t bias;
    const Elf64_Phdr *segments;
    size_t segment_count;
    bool running; /* its code may have been entered */
};

/* Never freed: a module that is unloaded and loaded again goes on with its sites and counts. */
struct image {
    const void *link_map; /* NULL while it is not loaded */
    char *path;
    uintptr_t bias;
    uint64_t code_hash;
    uint32_t first_site, site_count;
    uint64_t code_bytes, search_ns;
    const char *obstacle; /* why it is not probed in full, or NULL */
    bool sets_signals;    /* as in struct plan */
    bool listed;          /* for the caller: is it one that the user asked about? */
    bool seen;            /* for the caller: is it still loaded? */

    struct arena arena;
    struct patch *patches;        /* by address; room for site_count */
    uint32_t *trampoline_order;   /* indexes into those */
    _Atomic uint32_t patch_count; /* 0 while they change */
    struct image *next;
};

/* These need a session, and one caller at a time. */

/* Searches and patches a module. NULL if memory ran out. */
struct image *images_add(const struct loaded_module *module, const struct wishes *wishes);

/* Takes out the patches that may trap, and returns whether there were any. */
bool images_stop_trapping(const struct image *image);

/* For a module that has been unmapped. */
void images_retire(struct image *image);

/* The rest are lock-free. */

struct image *images_first(void);

/* The patch whose span, or whose trampoline, holds the address, or NULL. */
const struct patch *images_patch_at(uintptr_t address);
const struct patch *images_trampoline_at(uintptr_t address);

/* Where the instruction that was at `address` now runs, or 0 if it was not moved. */
uintptr_t images_redirect(uintptr_t address);

#endif
