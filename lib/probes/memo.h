/*
 * What a search of a large module found, kept in a file by build ID, or else by inode and time, so
 * that later runs need not decode it again: which functions have sites, and their listings around
 * those. In a session.
 */
#ifndef REDSPY_PROBES_MEMO_H
#define REDSPY_PROBES_MEMO_H

#include <limits.h>

#include "probes/listing.h"

struct memo {
    char path[PATH_MAX]; /* empty if nothing is kept for this module */
    bool is_recalled;    /* else it is being made */
    uint8_t *bytes;
    size_t length, capacity, at;
};

/* Reads the memo of a module that is searched for these operations, or begins one. */
void memo_open(struct memo *memo, const char *path, const struct functions *functions,
               unsigned operations);

/* Writes one that was made, if it is whole, and frees it. */
void memo_close(struct memo *memo, bool is_whole, uint64_t *code_bytes);

/* Adds a function. With a listing, in which sites are marked, the cells around them are kept. */
void memo_add(struct memo *memo, size_t index, const struct listing *listing);

/* The index of the next function of a recalled memo. */
bool memo_next(struct memo *memo, size_t *index);

/* In place of listing_build for that one. False if no cells were kept, or its code has changed. */
bool memo_recall(struct memo *memo, struct listing *listing, const struct function *function,
                 void *memory);

#endif
