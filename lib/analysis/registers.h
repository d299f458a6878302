/* Register redundancy, gathered by thread and calling context. */
#ifndef REDSPY_ANALYSIS_REGISTERS_H
#define REDSPY_ANALYSIS_REGISTERS_H

#include "context/context.h"

/*
 * Counts one call. `general` is as values/registers.h orders it, with the caller's rsp; `image` is
 * saved as machine_register_layout says; `ip` is a byte of the calling instruction. Outside a
 * session. lib/entry/registers.S is the usual way here.
 */
void registers_analyze(const uint64_t *general, const uint8_t *image, uintptr_t ip);

/* Writes the counts that are not in the profile yet, and later ones at once. In a session. */
void registers_flush(void);

/* The image goes on after all. */
void registers_resume(void);

void registers_restart_in_child(void);

#endif
