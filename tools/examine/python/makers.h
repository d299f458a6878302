/*
 * The lines of a loop fill the same arenas, so an arena's site does not say who made an object in
 * it. But each arena was opened by a line for the block that comes first in it, and is thereby a
 * sample of which line makes which kind of block.
 */
#ifndef REDSPY_EXAMINE_PYTHON_MAKERS_H
#define REDSPY_EXAMINE_PYTHON_MAKERS_H

#include "examine/python/census.h"

/* Fills in each arena's `makers`. A site of `unlisted` or above is none. */
void makers_find(struct pool *pool, arena_list arenas, size_t unlisted);

#endif
