/*
 * Finds the blocks of glibc's malloc by the shape of its chunks, with no symbol and no lock. What
 * is read may be anything, and may change meanwhile.
 */
#ifndef REDSPY_SNAPSHOT_ARENAS_H
#define REDSPY_SNAPSHOT_ARENAS_H

#include "snapshot/subject.h"

/* A chunk that is in use. */
struct arena_block {
    uintptr_t start;
    uint64_t usable_bytes; /* of which the last 15 may be spare; or 4,111 if it is mapped */
    bool mapped;
    bool fills_last_word; /* with something else than malloc leaves there */
};

struct arena_visitor {
    /* By address. */
    void (*block)(struct arena_visitor *visitor, struct arena_block block);
    /* Pages that an arena holds, in use or not. May be NULL. */
    void (*heap)(struct arena_visitor *visitor, uintptr_t start, uintptr_t end);
};

void arenas_walk(struct subject *subject, struct arena_visitor *visitor);

#endif
