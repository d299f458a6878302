/*
 * Makes the tables that the library would have kept, for a subject that has none. They are in our
 * own memory. Blocks are grouped by size, and each group has a calling context that stands for it.
 */
#ifndef REDSPY_SNAPSHOT_CENSUS_H
#define REDSPY_SNAPSHOT_CENSUS_H
#include "snapshot/binaries.h"

struct census_group {
    const char *name;
    uint64_t blocks, samples;
};

/* Starts zeroed. */
struct census {
    struct heap_index index;
    struct subject *subject;
    LIST_OF(struct block) blocks;
    block_id block_limit;
    LIST(struct census_group) groups;
    struct table windows; /* of pages */
};

/* With `exact`, every small block gets a record, and not only a sample of them. */
void census_take(struct census *census, struct subject *subject,
                 const struct loaded_binaries *binaries, bool exact);

const char *census_name(const struct census *census, const struct site *site);

/* A source's `read_table` for what is in our own memory. */
bool census_read_own(struct source *source, void *into, uintptr_t address, size_t bytes);

#endif
