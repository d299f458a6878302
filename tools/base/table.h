/* A hash table from bytes to pointers. It starts zeroed, and lives in one pool. */
#ifndef REDSPY_BASE_TABLE_H
#define REDSPY_BASE_TABLE_H

#include "base/pool.h"

struct table {
    struct table_entry **entries;
    size_t count, capacity;
};

/* Where the key's value is kept, which holds NULL for a new key and never moves.
 * The key is copied. A struct that serves as a key must have no padding. */
void **table_slot(struct pool *pool, struct table *table, const void *key, size_t size);

/* The key's value, or NULL. */
void *table_find(const struct table *table, const void *key, size_t size);

#endif
