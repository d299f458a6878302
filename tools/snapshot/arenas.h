/*
 * Finds the blocks of glibc's malloc by the shape of its chunks, with no symbol and no lock. What
 * is read may be anything, and may change meanwhile.
 */
#ifndef REDSPY_SNAPSHOT_ARENAS_H
#define REDSPY_SNAPSHOT_ARENAS_H

#include "snapshot/subject.h"

struct arena_visitor {
    /* A chunk that is in use, by address. It has `usable_bytes`, of which the last 15 may be spare.
     */
    void (*block)(struct arena_visitor *visitor, uintptr_t start, uint64_t usable_bytes,
                  bool mapped);
    /* Pages that an arena holds, in use or not. May be NULL. */
    void (*heap)(struct arena_visitor *visitor, uintptr_t start, uintptr_t end);
};

void arenas_walk(struct subject *subject, struct arena_visitor *visitor);

#endif
