/*
 * Memory as a burst sees it. A line is copied from the host through the kernel when it is first
 * needed, so nothing faults, and stores change only that copy.
 */
#ifndef REDSPY_WORK_OVERLAY_H
#define REDSPY_WORK_OVERLAY_H

#include <stdbool.h>

#include "base/compiler.h"

enum { LINE_BYTES = 1024 };

struct line {
    uintptr_t address;
    uint32_t slot;
    uint32_t marked; /* for the caller, and 0 at first: `marks` is not cleared */
    uint8_t bytes[LINE_BYTES];
    uint32_t marks[LINE_BYTES];
};

/* Makes room for that many lines, a power of two. */
bool overlay_start(size_t lines);

/* Forgets every line. */
void overlay_clear(void);

/* The line that holds an address, if it has been copied. */
struct line *overlay_find(uintptr_t address);

/* False if the memory cannot be read, or there is no more room. */
bool overlay_read(void *into, uintptr_t address, size_t bytes);

/* The same for what the thread is about to run. Returns how much of it could be read. */
size_t overlay_read_code(void *into, uintptr_t address, size_t bytes);

/* To bytes that have been read. */
void overlay_write(uintptr_t address, const void *from, size_t bytes);

/* How much of a range lies in its first line. */
static inline size_t overlay_part(uintptr_t address, size_t bytes)
{
    size_t room = LINE_BYTES - address % LINE_BYTES;
    return bytes < room ? bytes : room;
}

#endif
