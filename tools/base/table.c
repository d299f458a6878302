#include "base/table.h"

#include <stdint.h>
#include <string.h>
#include <xxhash.h>

struct table_entry {
    uint64_t hash;
    size_t size;
    void *value;
    char key[];
};

static struct table_entry **probe(const struct table *table, uint64_t hash, const void *key,
                                  size_t size)
{
    for (size_t i = hash;; i++) {
        struct table_entry **place = &table->entries[i & (table->capacity - 1)];
        const struct table_entry *entry = *place;
        if (!entry ||
            (entry->hash == hash && entry->size == size && !memcmp(entry->key, key, size)))
            return place;
    }
}

static void grow(struct pool *pool, struct table *table)
{
    struct table old = *table;
    table->capacity = old.capacity ? old.capacity * 4 : 16;
    table->entries = pool_allocate(pool, table->capacity, sizeof(struct table_entry *));
    for (size_t i = 0; i < old.capacity; i++) {
        struct table_entry *entry = old.entries[i];
        if (entry)
            *probe(table, entry->hash, entry->key, entry->size) = entry;
    }
}

void **table_slot(struct pool *pool, struct table *table, const void *key, size_t size)
{
    if (table->count * 2 >= table->capacity)
        grow(pool, table);
    uint64_t hash = XXH3_64bits(key, size);
    struct table_entry **place = probe(table, hash, key, size);
    if (!*place) {
        *place = pool_allocate(pool, 1, sizeof(struct table_entry) + size);
        (*place)->hash = hash;
        (*place)->size = size;
        memcpy((*place)->key, key, size);
        table->count++;
    }
    return &(*place)->value;
}

void *table_find(const struct table *table, const void *key, size_t size)
{
    if (!table->count)
        return NULL;
    const struct table_entry *entry = *probe(table, XXH3_64bits(key, size), key, size);
    return entry ? entry->value : NULL;
}
