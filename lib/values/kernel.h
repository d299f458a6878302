/* What a pure kernel gets from its caller: memory, and leave to use vector instructions. */
#ifndef REDSPY_VALUES_KERNEL_H
#define REDSPY_VALUES_KERNEL_H

#include <stdbool.h>
#include <stddef.h>

#include "values/vectors.h"

struct kernel_tools {
    /*
     * Zeroed memory aligned to 64 bytes, or NULL. If large it is a fresh mapping, backed by
     * huge pages where the system has them, which costs RAM only once touched.
     */
    void *(*acquire)(size_t bytes);
    void (*release)(void *memory, size_t bytes);
    enum vectors vectors;
};

#endif
