/*
 * Has the command examine this process, while the thread that took a snapshot waits. What needs
 * debug information or an interpreter's layout is done there: tools/examine/examination.h.
 */
#ifndef REDSPY_SCAN_EXAMINE_H
#define REDSPY_SCAN_EXAMINE_H

#include "measure/inventory.h"

/* At start-up, before the host can change its environment. */
void examine_prepare(char *const *environment);

/* The rest need a session, and one thread at a time. */

/* Whether an examiner has a use for any loaded module, and the command has not failed before. */
bool examine_can_help(void);

/* Appends the command's records to the snapshot that has just been written, or else a notice. */
void examine_now(const struct inventory *inventory, uint64_t effort_blocks);

#endif
