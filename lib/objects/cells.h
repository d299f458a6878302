/*
 * Finds the records of large blocks and mappings by address. Lock-free. Each is at least a cell
 * long, so no two live ones start in the same cell.
 */
#ifndef REDSPY_OBJECTS_CELLS_H
#define REDSPY_OBJECTS_CELLS_H

#include "objects/blocks.h"

/* Adds a record and files it, dropping a stale one in its cell. 0 if memory ran out. */
block_id cells_add(const struct block *block);

/* Unfiles and removes the record, unless another thread has already done so. */
void cells_remove(block_id id, const struct block *block);

/* These fill in *block and return its id, or 0. */
block_id cells_find_start(uintptr_t start, enum block_kind kind, struct block *block);
block_id cells_find_holder(uintptr_t address, struct block *block);

/* Visits the mappings that overlap [start, end), in no order. The visitor may remove them. */
void cells_each_mapping(uintptr_t start, uintptr_t end,
                        void (*visit)(block_id id, const struct block *mapping, void *argument),
                        void *argument);

#endif
