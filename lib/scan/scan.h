/* The automatic scan: when to look at live memory. */
#ifndef REDSPY_SCAN_SCAN_H
#define REDSPY_SCAN_SCAN_H

#include "objects/blocks.h"
#include "profile/profile.h"

/* Outside a session, on the main thread, after libraries' constructors and before the program's. */
void scan_start(void);

/* In the fork handler of the parent, before sessions may begin again. */
void scan_note_fork(void);

/* Outside a session, in the fork handler of the child. */
void scan_restart_in_child(void);

/* In a session, as the image ends. A failed exec goes on, and ends again later. */
void scan_finish(enum ending ending);
void scan_resume(void);

/* In a session, after the last of the program's code has run. */
void scan_conclude(void);

/* In a session: reads now the symbol tables that a snapshot could need. */
void scan_prepare(void);

/* In a session, even with the scan off. Returns 0 or a negated errno. */
int scan_take_demanded(const char *label);

/*
 * From the hooks, for blocks that have a record: outside a session, on the host's stack, maybe in a
 * signal handler, and maybe before scan_start. They leave errno alone.
 */
void scan_after_allocation(block_id id, const struct block *block);

/* The block is still recorded and readable. With `resizing`, realloc or mremap comes next. */
void scan_before_release(block_id id, const struct block *block, bool resizing);

#endif
