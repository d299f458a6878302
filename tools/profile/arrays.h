/* Calls of redspy_analyze_array and redspy_analyze_range. */
#ifndef REDSPY_PROFILE_ARRAYS_H
#define REDSPY_PROFILE_ARRAYS_H

#include "profile/record.h"

struct index_range {
    uint64_t first, last;
};

struct index_ranges {
    struct index_range *items;
    size_t count, capacity;
    bool truncated;
};

struct value_group {
    uint64_t bits, count;
    struct index_ranges ranges;
};

enum value_kind { VALUES_UNSIGNED, VALUES_SIGNED, VALUES_FLOAT };

enum { ARRAYS_MAP_CELLS = 64 };

struct array_call {
    const struct process *process;
    const char *name;
    uint64_t thread;
    double time_ms;
    const struct context *context;
    struct object object;
    uint64_t type_size, stride;
    bool approx;
    double tolerance; /* if approx */
    enum value_kind values;
    uint64_t elements, distinct, adjacent, largest_group;
    LIST(struct value_group) groups;
    struct index_ranges adjacent_ranges;
    uint8_t map[ARRAYS_MAP_CELLS]; /* percent, for equal parts of the array */
    size_t map_cells;
    const struct contents *contents; /* profile/scan.h; what advice rests on, or NULL */

    /* These follow from the rest. */
    double redundancy;
    bool reported, ranges_truncated;
};

void arrays_parse(struct record record);
void arrays_parse_ranges(struct record record); /* more of a list of the latest call */

/* A value of `size` bytes as reports give it: decimal, or %.17g. */
struct phrase arrays_value(uint64_t bits, uint64_t size, enum value_kind kind);
/* The same for people: a float has only the digits that tell it from its neighbours. */
struct phrase arrays_short_value(uint64_t bits, uint64_t size, enum value_kind kind);

#endif
