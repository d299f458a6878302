/* A snapshot that the command takes of a running process, as lines for that process's profile. */
#ifndef REDSPY_WATCH_OUTSIDE_H
#define REDSPY_WATCH_OUTSIDE_H

#include <stdbool.h>
#include <stdint.h>

struct remote;

struct outside_request {
    double time_ms, tolerance;
    uint64_t kernel_peak_bytes;
    bool spares_watched; /* blocks that the library watches for being idle are only listed */
};

struct outside_snapshot {
    char *lines; /* from malloc; NULL if the process ended meanwhile */
    double time_ms;
    uint64_t rss_bytes, own_bytes, listed_bytes;
};

struct outside_snapshot outside_take(struct remote *remote, struct outside_request request);

#endif
