/* How much memory the kernel says that this process image holds. */
#ifndef REDSPY_BASE_USAGE_H
#define REDSPY_BASE_USAGE_H

#include <stdint.h>

struct usage {
    uint64_t rss_bytes; /* 0 without /proc */
    uint64_t peak_rss_bytes;
};

/* In a session. */
struct usage usage_measure(void);

#endif
