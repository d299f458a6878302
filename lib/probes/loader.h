/* Keeps the patches in step with the modules that the dynamic loader has loaded. */
#ifndef REDSPY_PROBES_LOADER_H
#define REDSPY_PROBES_LOADER_H

#include "probes/plan.h"

/* Whether there are patches that may trap, or may be later. Lock-free. */
bool loader_may_trap(void);

/* Takes those out for good, because the program does what `cause` says. Outside a session. */
void loader_stop_trapping(const char *cause);

/* The rest need a session. */

/*
 * Patches what is loaded now. If divisions or fences are wished for, it also patches each later
 * library before any of its code runs. The hooks are the executable's.
 */
void loader_start(const struct wishes *wishes);

/* Takes out every patch that could lead to a system call, for good. */
void loader_stop(void);

/* Writes a record of the sites in each module that was searched. */
void loader_write_coverage(void);

#endif
