/*
 * Records of large heap blocks, sampled small ones and anonymous mappings. Lock-free: any thread
 * may call these anywhere. Records are reused, so read another thread's through blocks_read.
 *
 * A record can outlive its block, when code that bypasses the hooks frees it. It goes when a new
 * block starts at its place; until then its memory may be anything, or unmapped.
 */
#ifndef REDSPY_OBJECTS_BLOCKS_H
#define REDSPY_OBJECTS_BLOCKS_H

#include "context/context.h"
#include "measure/tables.h"

/* Stores a copy, giving it a serial if it has none. Returns 0 if memory ran out. */
block_id blocks_add(const struct block *block);
void blocks_remove(block_id id);

/* Ids of live records lie in [1, blocks_limit()). */
block_id blocks_limit(void);

/* Copies a record. False if it is not live. */
bool blocks_read(block_id id, struct block *copy);

/* Sets a note, unless the record has gone to a block with another serial (checked just before). */
void blocks_set_note(block_id id, uint64_t serial, unsigned note, uint64_t value);

/* The latest serial, and the latest from before the fork that made this process. */
uint64_t blocks_last_serial(void);
uint64_t blocks_last_inherited(void);

void blocks_publish(struct tables *tables);
void blocks_restart_in_child(void);

#endif
