/*
 * Gives every resident page that the kernel lists to one part of the account, and finds the memory
 * that no hook saw.
 */
#ifndef REDSPY_MEASURE_ACCOUNTING_H
#define REDSPY_MEASURE_ACCOUNTING_H

#include "measure/pages.h"
#include "measure/target.h"

/* The parts add up to rss_bytes, which leaves out the library's own. */
struct accounting {
    uint64_t rss_bytes, own_bytes;
    uint64_t heap_bytes, mapped_bytes, static_bytes, stack_bytes, file_bytes;
    uint64_t allocator_overhead_bytes, allocator_free_bytes, other_bytes;

    uint64_t small_bytes;                     /* among the heap's */
    uint64_t free_page_bytes;                 /* among the allocator's free ones */
    uint64_t device_bytes, reservation_bytes; /* among the others */
};

/*
 * `targets` have their resident bytes; those that no hook saw are added. Small blocks are counted
 * in a sample of the pages, unless the count is to be `exact`.
 */
struct accounting accounting_take(struct pages *pages, target_list *targets,
                                  const extent_list *extents, bool exact);

#endif
