#include "values/grouping.h"

#include "values/grouping_passes.h"
#include "values/range_list.h"

/* A list is empty only if another thread overwrote all of the group's members. */
static uint64_t first_index(const struct value_group *group)
{
    return group->indexes.count ? group->indexes.ranges[0].first : UINT64_MAX;
}

static bool precedes(const struct value_group *a, const struct value_group *b)
{
    return a->members != b->members ? a->members > b->members : first_index(a) < first_index(b);
}

static void sort_groups(struct grouping *result)
{
    for (size_t i = 1; i < result->group_count; i++) {
        struct value_group group = result->groups[i];
        size_t place = i;
        for (; place > 0 && precedes(&group, &result->groups[place - 1]); place--)
            result->groups[place] = result->groups[place - 1];
        result->groups[place] = group;
    }
}

bool grouping_compute(const struct grouping_request *request, const struct kernel_tools *tools,
                      struct grouping *result)
{
    *result = (struct grouping){.elements = request->count};
    if (!request->count)
        return true;
    struct grouping_job job = {.request = request, .tools = tools, .result = result};
    bool counted =
        request->approximate ? grouping_count_approximate(&job) : grouping_count_exact(&job);
    if (!counted || !grouping_locate(&job)) {
        grouping_release(result, tools);
        return false;
    }
    sort_groups(result);
    return true;
}

void grouping_release(struct grouping *result, const struct kernel_tools *tools)
{
    for (size_t i = 0; i < result->group_count; i++)
        range_list_release(&result->groups[i].indexes, tools);
    range_list_release(&result->adjacent_indexes, tools);
}
