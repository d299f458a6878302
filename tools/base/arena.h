/* Memory for Jansson that is released all at once. Its values are many and tiny: freeing a whole
 * profile's one by one scatters the heap, and takes as long as parsing them. */
#ifndef REDSPY_BASE_ARENA_H
#define REDSPY_BASE_ARENA_H

#include "base/pool.h"

/* Jansson's allocator. Outside an arena they are pool_malloc and free. */
void *arena_allocate(size_t size);
void arena_free(void *memory);

/* In between, this thread's values go into `pool` and are not freed. Afterwards they may be read
 * until the pool is released, but not changed or dropped. */
void arena_enter(struct pool *pool);
void arena_leave(void);

#endif
