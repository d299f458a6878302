/*
 * Copies out what a block holds of the program's data, piece by piece. It passes over what is
 * untouched, stale, swapped out or unreadable, and is safe whatever other threads do.
 */
#ifndef REDSPY_MEASURE_READER_H
#define REDSPY_MEASURE_READER_H

#include "measure/pages.h"

enum { READER_PIECE_BYTES = 64 << 10 };

/* Lets neighbouring blocks of a pool be copied with one system call. Empty when `bytes` is 0. */
struct read_ahead {
    uintptr_t start;
    size_t bytes;
    char data[READER_PIECE_BYTES];
};

struct reader {
    struct read_ahead *ahead; /* or NULL */
    struct pages *pages;
    const struct block *block;
    unsigned stale_cells;
    uint64_t offset, end; /* what is left; the offset is a multiple of 8 */

    /* What it has met so far. A forked child's inherited pages are read, but are none of these. */
    uint64_t resident_bytes, unreadable_bytes, stale_bytes;
    uint64_t untouched_bytes; /* zeros that cost no RAM */
    uint64_t doubtful_bytes;  /* zeros that may or may not */
    uint64_t unseen_bytes;    /* may hold anything: swapped out, or in another process's pages */
    uint64_t own_bytes;       /* resident in pages that no other process maps */
    int error;                /* a negative errno value if the system refuses safe reads */
};

struct piece {
    uint64_t offset; /* a multiple of 8 */
    size_t bytes;
};

/*
 * Copies the next piece, of at most `capacity` bytes, a multiple of 8. Pieces end at multiples of
 * READER_PIECE_BYTES, so that equal blocks are cut alike. False at the end.
 */
bool reader_next(struct reader *reader, void *buffer, size_t capacity, struct piece *piece);

/* A copy of the whole block if the read-ahead can hold it, or NULL. Valid until the next read. */
const char *reader_peek(struct reader *reader);

#endif
