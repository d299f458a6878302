/* What a block costs beyond its bytes. */
#ifndef REDSPY_MEASURE_HEAP_COST_H
#define REDSPY_MEASURE_HEAP_COST_H

#include <stddef.h>
#include <stdint.h>

enum allocator { ALLOCATOR_GLIBC, ALLOCATOR_JEMALLOC, ALLOCATOR_TCMALLOC, ALLOCATOR_OTHER };

static const char *const allocator_names[] = {"glibc", "jemalloc", "tcmalloc", "other", NULL};

/* The header and the rounding that an allocator adds to a block. */
uint64_t heap_overhead_bytes(enum allocator allocator, uint64_t bytes);

#endif
