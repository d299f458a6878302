/*
 * Makes the tables that the library would have kept, for a subject that has none. They are in our
 * own memory. Blocks are grouped by size, and each group has a calling context that stands for it.
 */
#ifndef REDSPY_SNAPSHOT_FOREIGN_HEAP_H
#define REDSPY_SNAPSHOT_FOREIGN_HEAP_H

#include "snapshot/binaries.h"
#include "values/guess.h"

struct size_group {
    const char *name;
    uint64_t blocks, samples;
    uint64_t filled; /* blocks whose last word is in use */
};

/* Starts zeroed. */
struct foreign_heap {
    struct heap_index index;
    struct subject *subject;
    LIST_OF(struct block) blocks;
    LIST(uint64_t) usable_bytes;          /* of each of those, by its serial */
    LIST(struct address_range) stretches; /* of pages with small blocks, for the walk of types */
    block_id block_limit;
    LIST(struct size_group) groups;
    double filled_share;  /* of all small blocks: those that are read to their last word */
    struct table windows; /* of pages */
};

/* With `exact`, every small block gets a record, and not only a sample of them. */
void foreign_heap_list(struct foreign_heap *foreign, struct subject *subject,
                       const struct loaded_binaries *binaries, bool exact);

const char *foreign_heap_name(const struct foreign_heap *foreign, const struct site *site);

/* A source's `read_table` for what is in our own memory. */
bool foreign_heap_read_own(struct source *source, void *into, uintptr_t address, size_t bytes);

#endif
