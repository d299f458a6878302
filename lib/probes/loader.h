/* Keeps the patches in step with the modules that the dynamic loader has loaded. In a session. */
#ifndef REDSPY_PROBES_LOADER_H
#define REDSPY_PROBES_LOADER_H

#include "probes/plan.h"

/*
 * Patches what is loaded now. If divisions or fences are wished for, it also patches each later
 * library before any of its code runs. The hooks are the executable's.
 */
void loader_start(const struct wishes *wishes);

/* Takes every patch out, for good. */
void loader_stop(void);

/* Writes a record of the sites in each module that was searched. */
void loader_write_coverage(void);

#endif
