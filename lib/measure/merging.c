#include "measure/merging.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_INNER_PATHS = 8,
    MOST_ALONE = 48,
    CROWD_WEIGHTS = 4, /* paths are a crowd if they come to so many times what is weighty */
};

struct merging {
    uint64_t weighty_bytes;
    bool inner;
    uint32_t mergers;
};

/* Instructions from the leaf outwards, or contexts from the root inwards; then zeros. */
static void read_frames(struct source *source, struct light_path *path, bool inner)
{
    uint32_t frames[CONTEXT_MAX_DEPTH];
    size_t depth = 0;
    for (context_id id = path->context;
         id > TREE_PARTIAL_ROOT && depth < (inner ? MERGING_FRAMES : CONTEXT_MAX_DEPTH);) {
        struct tree_node node = source->read_frame(source, id);
        frames[depth++] = inner ? node.point : id;
        id = node.parent;
    }
    for (size_t i = 0; i < MERGING_FRAMES; i++)
        path->frames[i] = i < depth ? frames[inner ? i : depth - 1 - i] : 0;
}

static int compare_frames(const void *left, const void *right)
{
    const struct light_path *a = left, *b = right;
    return memcmp(a->frames, b->frames, sizeof a->frames);
}

static uint64_t unmerged_bytes(const struct light_path *paths, size_t count, size_t *members)
{
    uint64_t bytes = 0;
    *members = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += paths[i].merger ? 0 : paths[i].bytes;
        *members += !paths[i].merger;
    }
    return bytes;
}

static bool matters(const struct merging *merging, const struct light_path *paths, size_t count)
{
    size_t members;
    return unmerged_bytes(paths, count, &members) >= merging->weighty_bytes &&
           members >= (merging->inner ? FEWEST_INNER_PATHS : 2);
}

/* Merges those that are not yet, under all the frames that they share. */
static void join(struct merging *merging, struct light_path *paths, size_t count)
{
    const struct light_path *first = paths, *last = paths + count - 1;
    while (first < last && first->merger)
        first++;
    while (first < last && last->merger)
        last--;
    uint32_t depth = 0;
    while (depth < MERGING_FRAMES && first->frames[depth] &&
           first->frames[depth] == last->frames[depth])
        depth++;
    struct common_frames common = {depth ? first->frames[depth - 1] : 0, 0};
    if (merging->inner)
        common = (struct common_frames){first->context, depth};
    merging->mergers++;
    for (size_t i = 0; i < count; i++)
        if (!paths[i].merger) {
            paths[i].merger = merging->mergers;
            paths[i].common = common;
        }
}

/* The paths are sorted, and share `depth` frames. */
static void descend(struct merging *merging, struct light_path *paths, size_t count, size_t depth)
{
    for (size_t first = 0, end = 1; first < count && depth < MERGING_FRAMES; first = end++) {
        while (end < count && paths[end].frames[depth] == paths[first].frames[depth])
            end++;
        if (paths[first].frames[depth] && matters(merging, paths + first, end - first))
            descend(merging, paths + first, end - first, depth + 1);
    }
    if (depth && matters(merging, paths, count))
        join(merging, paths, count);
}

static void merge_by_frames(struct merging *merging, struct source *source,
                            struct light_path *paths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        read_frames(source, &paths[i], merging->inner);
    qsort(paths, count, sizeof *paths, compare_frames);
    descend(merging, paths, count, 0);
}

/* Moves to the front the paths that are still to be merged, and counts them. */
static size_t gather_rest(struct light_path *paths, size_t count, uint64_t weighty_bytes)
{
    uint64_t alone_bytes = 0;
    size_t alone = 0, rest = 0;
    for (size_t i = 0; i < count; i++)
        if (!paths[i].merger && paths[i].stands_alone) {
            alone_bytes += paths[i].bytes;
            alone++;
        }
    bool is_crowd = alone > MOST_ALONE || alone_bytes > CROWD_WEIGHTS * weighty_bytes;
    for (size_t i = 0; i < count; i++)
        if (!paths[i].merger && (is_crowd || !paths[i].stands_alone)) {
            struct light_path path = paths[i];
            paths[i] = paths[rest];
            paths[rest++] = path;
        }
    return rest;
}

void merging_merge(struct source *source, struct light_path *paths, size_t count,
                   uint64_t weighty_bytes)
{
    struct merging merging = {weighty_bytes, .inner = true};
    if (count && matters(&merging, paths, count))
        merge_by_frames(&merging, source, paths, count);
    merging.inner = false;
    size_t rest = gather_rest(paths, count, weighty_bytes), members;
    /* What is left is read too, unless it is next to nothing. */
    if (!rest || unmerged_bytes(paths, rest, &members) < weighty_bytes / 4 || members < 2)
        return;
    merge_by_frames(&merging, source, paths, rest);
    if (unmerged_bytes(paths, rest, &members) >= weighty_bytes / 4 && members > 1)
        join(&merging, paths, rest);
}
