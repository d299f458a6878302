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

/* Before a madvise of the host's, since only smaps shows its advice. Lock-free. */
void self_note_advice(int advice);

#endif
