/* Searching code maps all of it, most of which never runs. This gives it back. In a session. */
#ifndef REDSPY_PROBES_SHEDDING_H
#define REDSPY_PROBES_SHEDDING_H

#include "base/compiler.h"

/* What one page table maps, and so the most that one fault brings in. */
#define SHEDDING_BYTES ((uintptr_t)2 << 20)

/*
 * Unmaps those pages of a range that are still their file's, so that no byte changes. No other
 * thread may write there meanwhile. Does nothing if /proc cannot be read.
 */
void shedding_release(uintptr_t start, uintptr_t end);

#endif
