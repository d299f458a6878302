/* Shares work among threads. Members touch no static variable, and no pool of another's. */
#ifndef REDSPY_BASE_CREW_H
#define REDSPY_BASE_CREW_H

#include <stddef.h>

enum {
    CREW_MOST_MEMBERS = 4,  /* more would mostly wait, for memory or for their turn */
    CREW_APART_BYTES = 128, /* at a member's end, or it would share a cache line with the next */
};

/* As many as are wanted and have a core; at least 1. */
size_t crew_size(size_t wanted);

/* Calls `work` on each of `count` members, `size` bytes apart, and waits. The last is ours. */
void crew_run(void *(*work)(void *member), void *members, size_t count, size_t size);

#endif
