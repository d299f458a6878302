/* A source that keeps the pages of the library's tables that it has read, as a read is dear. */
#ifndef REDSPY_WALK_MIRROR_H
#define REDSPY_WALK_MIRROR_H

#include "base/pool.h"
#include "measure/source.h"

/* It has no function but read_table, and lasts as long as the pool. */
struct source *mirror_of(struct source *original, struct pool *pool);

#endif
