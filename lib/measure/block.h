/* The record of a large heap block, a sampled small one or a mapping. */
#ifndef REDSPY_MEASURE_BLOCK_H
#define REDSPY_MEASURE_BLOCK_H

#include <stdbool.h>
#include <stdint.h>

enum { BLOCK_LARGE_BYTES = 4000 };

typedef uint32_t block_id;   /* 0: none */
typedef uint32_t context_id; /* 0: unknown */

enum block_kind {
    BLOCK_HEAP,
    BLOCK_MAPPING,
    /* These two have no record: a snapshot makes them up. */
    BLOCK_STATIC,
    BLOCK_UNSEEN, /* pages that the kernel lists and no hook saw */
};

enum block_origin {
    BLOCK_RECYCLED,      /* malloc: it may hold an earlier block's bytes */
    BLOCK_ZEROED,        /* calloc, mmap */
    BLOCK_RESIZED,       /* realloc, mremap, what a partial munmap leaves */
    BLOCK_PARTLY_LOADED, /* initialised data, whose untouched pages are still in the file */
};

enum { BLOCK_MARK_NOTES = 2, BLOCK_LOOK_NOTE = BLOCK_MARK_NOTES, BLOCK_NOTES };

struct block {
    uint64_t serial; /* counts up from 1 over the process's life */
    uintptr_t start;
    uint64_t bytes;  /* as requested */
    uint64_t weight; /* the bytes that it stands for: more than `bytes` if it was sampled */
    context_id context;
    uint8_t kind;                /* enum block_kind */
    uint8_t origin;              /* enum block_origin */
    bool shared;                 /* of a file, or MAP_SHARED: its absent pages may hold anything */
    bool stack;                  /* mapped as one */
    uint64_t notes[BLOCK_NOTES]; /* the marks of stale.h, then a last_look; zero at first */
};

/* What the scan remembers of a block. */
union last_look {
    uint64_t note;
    struct {
        uint16_t spots;               /* their fingerprint when it was last read: spots.h */
        uint8_t snapshot;             /* the low bits of that snapshot's number */
        uint64_t resident_words : 38; /* then */
        bool promising : 1;           /* a pattern may have held */
        bool watched : 1;             /* for being idle, which a read would spoil */
    };
};

_Static_assert(sizeof(union last_look) == sizeof(uint64_t), "it is one note");

static inline union last_look block_last_look(const struct block *block)
{
    return (union last_look){block->notes[BLOCK_LOOK_NOTE]};
}

static inline bool block_is_small(const struct block *block)
{
    return block->bytes < BLOCK_LARGE_BYTES;
}

static inline uint64_t block_weight(const struct block *block)
{
    return block->weight > block->bytes ? block->weight : block->bytes;
}

#endif
