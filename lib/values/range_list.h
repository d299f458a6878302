/* Turns a chunk's masks into index ranges. */
#ifndef REDSPY_VALUES_RANGE_LIST_H
#define REDSPY_VALUES_RANGE_LIST_H

#include "values/chunk.h"

/*
 * Appends the marked indexes, which follow all earlier ones, and adds their number to `total`.
 * Returns false if memory ran out.
 */
bool range_list_extend(struct range_list *list, const struct chunk *chunk, const uint64_t *masks,
                       const struct kernel_tools *tools, uint64_t *total);

/* Appends one range, or marks the list truncated. `limit` is as max_ranges. */
bool range_list_append(struct range_list *list, struct index_range range, size_t limit,
                       const struct kernel_tools *tools);

void range_list_release(struct range_list *list, const struct kernel_tools *tools);

#endif
