#include "base/own.h"

#include <sys/auxv.h>

#include "base/loaded.h"

_Atomic own_range own_ranges[OWN_MAX_RANGES];
_Atomic uint32_t own_range_count;

static own_range range_of(uintptr_t start, uintptr_t end)
{
    uint64_t pages = start < end ? (end - start) / PAGE_BYTES : 0;
    return !pages || pages >> OWN_RANGE_COUNT_BITS
               ? 0
               : start / PAGE_BYTES << OWN_RANGE_COUNT_BITS | pages;
}

void own_add(uintptr_t start, uintptr_t end)
{
    own_range range = range_of(page_floor(start), page_ceiling(end));
    for (uint32_t slot = 0; range && slot < OWN_MAX_RANGES; slot++) {
        own_range none = 0;
        if (own_ranges[slot] || !atomic_compare_exchange_strong(&own_ranges[slot], &none, range))
            continue;
        for (uint32_t count = own_range_count;
             count <= slot && !atomic_compare_exchange_weak(&own_range_count, &count, slot + 1);)
            continue;
        return;
    }
}

void own_remove(uintptr_t start, uintptr_t end)
{
    end = page_ceiling(end);
    for (uint32_t slot = 0; slot < own_range_count; slot++)
        for (own_range range = own_ranges[slot];
             own_range_start(range) < end && own_range_end(range) > start;)
            if (atomic_compare_exchange_weak(&own_ranges[slot], &range,
                                             range_of(own_range_start(range), start))) {
                own_add(end, own_range_end(range));
                break;
            }
}

void own_add_namespace(void *library)
{
    struct loaded found;
    for (const struct link_map *link = library; link; link = link->l_next)
        if (loaded_find((uintptr_t)link->l_ld, &found) &&
            !loaded_holds(&found, (uintptr_t)_r_debug.r_brk))
            own_add(found.start, found.end);
}
