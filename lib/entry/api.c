/* The functions of redspy.h, and those behind its macros. registers.S has the rest. */
#include "analysis/array.h"
#include "scan/demand.h"

int redspy_macro_array(const char *name, const void *address, size_t type_size, unsigned flags);
int redspy_macro_range(const char *name, const void *first, size_t count, size_t type_size,
                       size_t stride, unsigned flags);

EXPORT int redspy_analyze_array(const char *name, const void *addr, uint32_t type_size,
                                uint32_t stride, bool approx)
{
    return array_analyze_object(&CALLER_FRAME(), name, addr, type_size, stride,
                                approx ? REDSPY_APPROX : 0);
}

/* The name that programs written for CCTLib's Pin client call. */
EXPORT __typeof__(redspy_analyze_array) Analyze_this_array
    __attribute__((alias("redspy_analyze_array")));

EXPORT int redspy_analyze_range(const char *name, const void *first, size_t count, size_t type_size,
                                size_t stride, unsigned flags, struct redspy_result *result)
{
    return array_analyze((struct array_call){&CALLER_FRAME(), .name = name, (uintptr_t)first, count,
                                             type_size, stride, flags, result});
}

EXPORT int redspy_snapshot(const char *label)
{
    return demand_snapshot(&CALLER_FRAME(), label);
}

/*
 * The macros refer to these weakly. Were they the functions above, a direct call in the same file
 * would be weak too, and the linker would drop the library as not needed.
 */

EXPORT int redspy_macro_array(const char *name, const void *address, size_t type_size,
                              unsigned flags)
{
    return array_analyze((struct array_call){&CALLER_FRAME(), .whole_object = true,
                                             .by_macro = true, name, (uintptr_t)address,
                                             .type_size = type_size, .flags = flags});
}

EXPORT int redspy_macro_range(const char *name, const void *first, size_t count, size_t type_size,
                              size_t stride, unsigned flags)
{
    return array_analyze((struct array_call){&CALLER_FRAME(), .by_macro = true, name,
                                             (uintptr_t)first, count, type_size, stride, flags,
                                             NULL});
}
