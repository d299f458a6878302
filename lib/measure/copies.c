#include "measure/copies.h"

#include <stdlib.h>

/* Samples say something only about their own site. */
static int compare_contents(const struct target *a, const struct target *b)
{
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    if (a->block.bytes != b->block.bytes)
        return a->block.bytes < b->block.bytes ? -1 : 1;
    return block_is_small(&a->block) ? a->group - b->group : 0;
}

static int compare_age(const void *left, const void *right)
{
    const struct target *a = *(const struct target *const *)left;
    const struct target *b = *(const struct target *const *)right;
    int order = compare_contents(a, b);
    if (order || a->block.serial != b->block.serial)
        return order ? order : a->block.serial < b->block.serial ? -1 : 1;
    return (a->block.start > b->block.start) - (a->block.start < b->block.start);
}

bool copies_find(struct source *source, struct group *groups, size_t group_count)
{
    size_t most = 1;
    for (size_t i = 0; i < group_count; i++)
        most += groups[i].count;
    const struct target **hashed = source->resize(NULL, most * sizeof(void *));
    if (!hashed)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < group_count; i++)
        for (size_t j = 0; j < groups[i].count; j++)
            if (groups[i].targets[j].hash)
                hashed[count++] = &groups[i].targets[j];
    qsort(hashed, count, sizeof(void *), compare_age);
    for (size_t original = 0, i = 1; i < count; i++) {
        if (compare_contents(hashed[original], hashed[i])) {
            original = i;
            continue;
        }
        struct group *group = &groups[hashed[i]->group];
        target_add_to_total(&group->copies, hashed[i]);
        group->original = hashed[original]->group;
    }
    source->resize(hashed, 0);
    return true;
}
