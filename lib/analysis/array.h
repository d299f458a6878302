/* One call of the array API, from its arguments to its record. Call these outside a session. */
#ifndef REDSPY_ANALYSIS_ARRAY_H
#define REDSPY_ANALYSIS_ARRAY_H

#include "context/context.h"
#include "redspy.h"

/* As redspy_analyze_array, with the flags of redspy_analyze_range. */
int array_analyze_object(const struct machine_frame *caller, const char *name, const void *address,
                         size_t type_size, size_t stride, unsigned flags);

/* As redspy_analyze_range. */
int array_analyze_range(const struct machine_frame *caller, const char *name, const void *first,
                        size_t count, size_t type_size, size_t stride, unsigned flags,
                        struct redspy_result *result);

#endif
