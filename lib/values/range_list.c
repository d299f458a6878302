#include "values/range_list.h"

enum { FIRST_CAPACITY = 16 };

void range_list_release(struct range_list *list, const struct kernel_tools *tools)
{
    if (list->ranges)
        tools->release(list->ranges, list->capacity * sizeof *list->ranges);
    *list = (struct range_list){0};
}

static bool grow(struct range_list *list, const struct kernel_tools *tools)
{
    size_t capacity = list->capacity ? 2 * list->capacity : FIRST_CAPACITY, count = list->count;
    struct index_range *ranges = tools->acquire(capacity * sizeof *ranges);
    if (!ranges)
        return false;
    if (count)
        memcpy(ranges, list->ranges, count * sizeof *ranges);
    range_list_release(list, tools);
    *list = (struct range_list){.ranges = ranges, .count = count, .capacity = capacity};
    return true;
}

bool range_list_append(struct range_list *list, struct index_range range, size_t limit,
                       const struct kernel_tools *tools)
{
    if (list->count && list->ranges[list->count - 1].last + 1 == range.first) {
        list->ranges[list->count - 1].last = range.last;
    } else if (limit && list->count == limit) {
        list->truncated = true;
    } else {
        if (list->count == list->capacity && !grow(list, tools))
            return false;
        list->ranges[list->count++] = range;
    }
    return true;
}

bool range_list_extend(struct range_list *list, const struct chunk *chunk, const uint64_t *masks,
                       const struct kernel_tools *tools, uint64_t *total)
{
    *total += chunk->steps->count_marks(masks, chunk->blocks);
    for (size_t block = 0; block < chunk->blocks && !list->truncated; block++) {
        uint64_t mask = masks[block], base = chunk->start + block * BLOCK_ELEMENTS;
        while (mask && !list->truncated) {
            /* Adding the lowest bit clears the lowest run of ones, and sets the bit after it. */
            uint64_t carried = mask + (mask & -mask);
            int end = carried ? __builtin_ctzll(carried) : BLOCK_ELEMENTS;
            struct index_range range = {base + (uint64_t)__builtin_ctzll(mask),
                                        base + (uint64_t)end - 1};
            if (!range_list_append(list, range, chunk->request->max_ranges, tools))
                return false;
            mask &= carried;
        }
    }
    return true;
}
