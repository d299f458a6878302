/*
 * Finds large blocks that are neither read nor written from some snapshot to their end, by the
 * kernel's accessed bits. In a session, one thread at a time.
 */
#ifndef REDSPY_SCAN_IDLE_H
#define REDSPY_SCAN_IDLE_H

#include "measure/inventory.h"

enum { IDLE_LEAST_BYTES = 4 << 20, IDLE_LEAST_NS = 200000000 };

/* How much is resident in the blocks that are large enough. */
uint64_t idle_watchable_bytes(const struct inventory *inventory);

/*
 * Drops the blocks that have been used, if the snapshot is about to read any that is watched or to
 * `renew` the watch. Returns whether idle_watch must follow the reading.
 */
bool idle_check(struct inventory *inventory, bool renew);

/* Clears the bits, and with `renew` also watches the inventory's other large blocks from now on. */
void idle_watch(struct inventory *inventory, bool renew, uint64_t time_ns);

/* A watched block is about to be freed or resized; with NULL, the process is about to end. */
void idle_conclude(struct source *source, const struct block *block, bool resizing);

bool idle_is_watching(void);

/* A child may use what its parent does not, and reports nothing of what it inherits. */
void idle_note_fork(void);

#endif
