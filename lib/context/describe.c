/* Writes contexts to the profile, each frame once, when a record first names them. */
#include "base/lock.h"
#include "context/context.h"
#include "context/points.h"
#include "context/tree.h"
#include "profile/profile.h"

/* Held until the frames are in the file, or another thread's record could get there first. */
static struct lock lock;

static void describe_frame(struct record *frames, uint32_t id)
{
    struct tree_node node = tree_get(id);
    struct module_place place = points_place(node.point);
    record_count(frames, "id", id);
    record_count(frames, "parent", node.parent == TREE_PARTIAL_ROOT ? 0 : node.parent);
    if (node.parent == TREE_PARTIAL_ROOT)
        record_bool(frames, "partial", true);
    module_describe(frames, place.module);
    record_count(frames, "offset", place.offset);
    if (place.record && !place.module) {
        record_members(frames, ",\"python\":");
        record_members(frames, place.record);
    }
    tree_mark_written(id, profile_edition());
}

void context_describe(struct record *record, context_id context)
{
    record_id(record, "context", context);

    lock_acquire(&lock);
    uint32_t unwritten[CONTEXT_MAX_DEPTH];
    size_t count = 0;
    for (uint32_t id = context; id > TREE_PARTIAL_ROOT;) {
        struct tree_node node = tree_get(id);
        if (node.written_edition == profile_edition())
            break;
        unwritten[count++] = id;
        id = node.parent;
    }
    if (count) {
        struct record frames;
        record_begin(&frames, "context");
        describe_frame(&frames, unwritten[--count]);
        while (count) {
            record_begin_next(&frames, "context");
            describe_frame(&frames, unwritten[--count]);
        }
        record_commit(&frames);
    }
    lock_release(&lock);
}
