/* Shares work among threads while the host waits, and its cores are idle. */
#ifndef REDSPY_EXAMINE_CREW_H
#define REDSPY_EXAMINE_CREW_H

#include "examine/examination.h"

enum {
    CREW_MOST_MEMBERS = 4,
    CREW_APART_BYTES = 128, /* at a member's end, or it would share a cache line with the next */
};

/* How many members so many megabytes are worth; at least 1. */
size_t crew_size(const struct examination *examination, uint64_t bytes);

/* Calls `work` on each of `count` members of `size` bytes, and waits for all. */
void crew_run(void *(*work)(void *member), void *members, size_t count, size_t size);

#endif
