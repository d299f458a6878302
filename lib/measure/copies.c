#include "measure/copies.h"

#include <string.h>

#include "values/mixer.h"

/* An open-addressed table of the oldest target with each contents, at most half full. */
struct originals {
    const struct target **slots;
    size_t size;
};

/* Samples say something only about their own site. */
static bool are_equal(const struct target *a, const struct target *b)
{
    return a->hash == b->hash && a->block.bytes == b->block.bytes &&
           (!block_is_small(&a->block) || a->group == b->group);
}

static bool is_older(const struct target *a, const struct target *b)
{
    return a->block.serial != b->block.serial ? a->block.serial < b->block.serial
                                              : a->block.start < b->block.start;
}

static const struct target **slot_of(struct originals originals, const struct target *target)
{
    uint64_t key = target->hash + (block_is_small(&target->block) ? target->group : 0);
    size_t index = (size_t)((unsigned __int128)mixer_scramble(key) * originals.size >> 64);
    while (originals.slots[index] && !are_equal(originals.slots[index], target))
        index = index + 1 < originals.size ? index + 1 : 0;
    return &originals.slots[index];
}

/* Returns whether any two are equal. */
static bool find_originals(struct originals originals, const struct group *group)
{
    bool found = false;
    for (const struct target *target = group->targets; target < group->targets + group->count;
         target++) {
        if (!target->hash)
            continue;
        const struct target **slot = slot_of(originals, target);
        found |= *slot != NULL;
        *slot = !*slot || is_older(target, *slot) ? target : *slot;
    }
    return found;
}

static void count_copies(struct originals originals, struct group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        const struct target *target = &group->targets[i];
        const struct target *original = target->hash ? *slot_of(originals, target) : target;
        if (original && original != target) {
            target_add_to_total(&group->copies, target);
            group->original = original->group;
        }
    }
}

bool copies_find(struct source *source, struct group *groups, size_t group_count)
{
    struct originals originals = {.size = 1};
    for (size_t i = 0; i < group_count; i++)
        originals.size += 2 * groups[i].count;
    originals.slots = source->resize(NULL, originals.size * sizeof(void *));
    if (!originals.slots)
        return false;
    memset(originals.slots, 0, originals.size * sizeof(void *));
    bool found = false;
    for (size_t i = 0; i < group_count; i++)
        found |= find_originals(originals, &groups[i]);
    for (size_t i = 0; i < group_count && found; i++)
        count_copies(originals, &groups[i]);
    source->resize(originals.slots, 0);
    return true;
}
