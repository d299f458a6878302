/* How much memory the program holds: what the kernel says, less the library's own. In a session. */
#ifndef REDSPY_BASE_USAGE_H
#define REDSPY_BASE_USAGE_H

#include <stdint.h>
#include <sys/resource.h>

struct usage {
    uint64_t rss_bytes; /* 0 without /proc */
    uint64_t peak_rss_bytes;
};

struct usage usage_measure(void);

/*
 * The kernel's high-water mark may have been raised by memory of ours that is gone again. Call
 * usage_measure before such work, and this after it.
 */
void usage_discount(void);

/* The library's own memory is in it, and its peak outlasts an exec. Needs no session. */
struct rusage usage_ask_kernel(void);

void usage_restart_in_child(void);

#endif
