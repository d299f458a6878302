/* The ioctl PAGEMAP_SCAN, from Linux 6.7 on: Documentation/admin-guide/mm/pagemap.rst there. */
#ifndef REDSPY_MEASURE_PAGEMAP_SCAN_H
#define REDSPY_MEASURE_PAGEMAP_SCAN_H

#include <stdint.h>
#include <sys/ioctl.h>

enum { SCANNED_FILE = 4, SCANNED_PRESENT = 8, SCANNED_SWAPPED = 16, SCANNED_ZERO_PAGE = 32 };

struct scanned_run {
    uint64_t start, end, categories;
};

struct pagemap_scan {
    uint64_t size, flags, start, end, walk_end;
    struct scanned_run *runs;
    uint64_t capacity, most_pages;
    uint64_t inverted, all_of, any_of, told; /* categories */
};

#define PAGEMAP_SCAN_REQUEST _IOWR('f', 16, struct pagemap_scan)

#endif
