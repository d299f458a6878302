/* A snapshot that the command takes of a running process, as lines for that process's profile. */
#ifndef REDSPY_WATCH_OUTSIDE_H
#define REDSPY_WATCH_OUTSIDE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct inventory;
struct site;
struct source;

/* What `redspy snapshot` adds. */
struct outside_extras {
    /* The name of a site's blocks where there are no calling contexts, or NULL. */
    const char *(*name)(struct outside_extras *extras, const struct site *site);
    /* The id of a module record that has been written, and stands for the library's; or 0. */
    uint64_t (*module_at)(struct outside_extras *extras, uintptr_t bias);
    /* Adds records to the snapshot. */
    void (*examine)(struct outside_extras *extras, const struct inventory *inventory, FILE *out);
};

struct outside_request {
    const char *label; /* UTF-8 */
    double time_ms, tolerance;
    uint64_t kernel_peak_bytes;
    bool spares_watched; /* blocks that the library watches for being idle are only listed */
    bool exact;
    struct outside_extras *extras; /* or NULL */
};

struct outside_snapshot {
    char *lines; /* from malloc; or NULL. They count only if the process is still there. */
    double time_ms;
    uint64_t rss_bytes, own_bytes, listed_bytes;
};

struct outside_snapshot outside_take(struct source *source, struct outside_request request);

#endif
