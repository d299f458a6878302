/* One call of the array API, from its arguments to its record. */
#ifndef REDSPY_ANALYSIS_ARRAY_H
#define REDSPY_ANALYSIS_ARRAY_H

#include "context/context.h"
#include "redspy.h"

/* The arguments of redspy_analyze_range. */
struct array_call {
    const struct machine_frame *caller;
    bool whole_object; /* as redspy_analyze_array: `count` is found from the object */
    bool by_macro;     /* messages then speak of the macros */
    const char *name;
    uintptr_t address;
    size_t count, type_size, stride;
    unsigned flags;
    struct redspy_result *result;
};

/* Outside a session. Returns what the API does. */
int array_analyze(struct array_call call);

/* The same from the arguments of redspy_analyze_array. */
int array_analyze_object(const struct machine_frame *caller, const char *name, const void *address,
                         size_t type_size, size_t stride, unsigned flags);

#endif
