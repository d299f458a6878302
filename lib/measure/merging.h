/*
 * Finds the frames that light call paths have in common, so that memory which is spread over many
 * of them is read and reported together.
 */
#ifndef REDSPY_MEASURE_MERGING_H
#define REDSPY_MEASURE_MERGING_H

#include "measure/source.h"

enum { MERGING_FRAMES = 16 };

/* The frames that stand for several contexts. */
struct common_frames {
    context_id context; /* 0 if they have none in common */
    uint32_t innermost; /* if not 0, only so many of its frames */
};

struct light_path {
    context_id context;
    uint64_t bytes;
    bool stands_alone; /* it is heavy enough to be read by itself */
    void *owner;       /* the caller's */
    /* Paths that are merged get the same number, from 1 on, and their common frames. */
    uint32_t merger;
    struct common_frames common;
    uint32_t frames[MERGING_FRAMES];
};

/*
 * Paths are merged by their innermost frames, as many as still leave `weighty_bytes` together, and
 * the rest likewise by their outermost. Those that stand alone are merged only in a crowd. Reorders
 * the paths.
 */
void merging_merge(struct source *source, struct light_path *paths, size_t count,
                   uint64_t weighty_bytes);

#endif
