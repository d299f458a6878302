/*
 * Puts an array's elements into groups of equal, or nearly equal, values.
 * redspy(7) defines every figure.
 */
#ifndef REDSPY_VALUES_GROUPING_H
#define REDSPY_VALUES_GROUPING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "values/kernel.h"

enum {
    GROUPING_MAX_GROUPS = 9, /* each holds more than a tenth of the elements */
    GROUPING_MAP_CELLS = 64,
};

struct grouping_request {
    const void *first; /* any alignment */
    size_t count;
    size_t type_size;  /* 1, 2, 4 or 8; 4 or 8 if approximate */
    size_t stride;     /* at least type_size */
    bool approximate;  /* elements are float or double */
    double tolerance;  /* 0 < tolerance <= 0.5 */
    size_t max_ranges; /* for each list; 0 keeps all */
};

struct index_range {
    uint64_t first, last;
};

struct range_list {
    struct index_range *ranges;
    size_t count, capacity;
    bool truncated;
};

struct value_group {
    uint64_t bits; /* the founder's, zero-extended */
    uint64_t members;
    struct range_list indexes;
};

struct grouping {
    uint64_t elements, distinct, adjacent, largest_group;
    /* Of the elements as signed integers. Known where it is free: exact, and mostly in runs. */
    bool has_range;
    int64_t minimum, maximum;
    size_t group_count;
    struct value_group groups[GROUPING_MAX_GROUPS];
    struct range_list adjacent_indexes;
    /*
     * Where the redundancy lies. The array is cut into map_cells nearly equal parts; each entry is
     * the percentage of that part's elements that match their predecessor or belong to one of
     * `groups`. It may be estimated from a sample of the part.
     */
    size_t map_cells;
    uint8_t map[GROUPING_MAP_CELLS];
};

/*
 * Returns false, holding nothing, if memory ran out. The elements must stay readable, but another
 * thread may write them: the figures are then unspecified and the call is still safe. The caller
 * provides the default floating-point environment.
 */
bool grouping_compute(const struct grouping_request *request, const struct kernel_tools *tools,
                      struct grouping *result);

void grouping_release(struct grouping *result, const struct kernel_tools *tools);

#endif
