/* The kernel's list of a process's mappings, and how much of each is in RAM. */
#ifndef REDSPY_MEASURE_REGIONS_H
#define REDSPY_MEASURE_REGIONS_H

#include "measure/list.h"

enum region_kind {
    REGION_ANONYMOUS,
    REGION_SHARED, /* shared memory, or a file that the program writes through its mapping */
    REGION_FILE,
    REGION_STACK,  /* the main thread's */
    REGION_DEVICE, /* a read may have effects */
};

struct region {
    uintptr_t start, end;
    enum region_kind kind;
    bool readable, writable;
    bool may_be_device; /* only its figures can tell */
    uint64_t rss_bytes, anonymous_bytes;
    uint64_t uncounted_bytes; /* swapped out or of hugetlbfs, and so in no RSS */
    /* Only smaps has these. */
    uint64_t referenced_bytes, huge_bytes;
    bool advised; /* it has MADV_RANDOM or MADV_SEQUENTIAL */
    /* No page need be asked about from here on: they are all in the state `rest`. */
    uintptr_t used_end;
    enum page_state rest;
    char name[64]; /* the end of the kernel's name for it; "[anon]" if it has none */
};

typedef LIST_OF(struct region) region_list; /* by address; empty without /proc */

/* Those that start at `limit` or above may be left out: the kernel takes long over each. */
void regions_read(struct source *source, region_list *regions, uintptr_t limit);

/* Without their figures, from source->scanner. The caller adds those, and then concludes each. */
void regions_read_bare(struct source *source, region_list *regions);
void regions_conclude(struct region *region);

/* The first region that ends above an address, or else the end of the list. */
const struct region *regions_from(const region_list *regions, uintptr_t address);

#endif
