/*
 * Copies out what a block holds of the program's data, piece by piece. It passes over what is
 * untouched, stale, swapped out or unreadable, and is safe whatever other threads do.
 */
#ifndef REDSPY_MEASURE_READER_H
#define REDSPY_MEASURE_READER_H

#include "measure/pages.h"
#include "measure/target.h"

enum { READER_PIECE_BYTES = 64 << 10, READER_BATCH_BLOCKS = 128 };

/* Whole blocks that were copied with one system call. */
struct batch {
    _Alignas(64) char data[READER_PIECE_BYTES];
    const char *copies[READER_BATCH_BLOCKS]; /* NULL for one that must be read by itself */
};

/* Takes as many of the targets as fit, and at least one. Returns how many. */
size_t reader_fill_batch(struct batch *batch, struct pages *pages, const struct target *targets,
                         size_t count);

struct reader {
    const char *copy; /* of the whole block, or NULL */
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
    const char *data; /* in the reader's copy if it has one, else in the buffer */
};

/*
 * Gives the next piece, of at most `capacity` bytes, a multiple of 8. Pieces end at multiples of
 * READER_PIECE_BYTES, so that equal blocks are cut alike. False at the end.
 */
bool reader_next(struct reader *reader, void *buffer, size_t capacity, struct piece *piece);

#endif
