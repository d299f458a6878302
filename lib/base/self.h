/* This process as a source of memory. In a session. */
#ifndef REDSPY_BASE_SELF_H
#define REDSPY_BASE_SELF_H

#include "measure/source.h"

/* The source's `read`, which needs no session and no `source`. */
long self_read(struct source *source, void *into, size_t bytes, const struct iovec *parts,
               size_t count);

/* Fills in what needs none of the library's tables. */
void self_open(struct source *source);
void self_close(struct source *source);

/* What rules out the quick ways to list pages and to copy them. Lock-free. */
void self_note_advice(int advice); /* before a madvise of the host's, which only smaps would show */
void self_note_clone(void);        /* before one that may share the address space */

/* `redspy run` has found the scanner's ioctl harmless under so many seccomp filters. */
void self_note_tried_filters(uint64_t count);

#endif
