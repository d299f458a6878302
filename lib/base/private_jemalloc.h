/*
 * The copy of jemalloc that lib/build.mk links in, with its symbols renamed so that the host sees
 * none of it and it sees none of the host. Go through heap.h.
 */
#ifndef REDSPY_BASE_PRIVATE_JEMALLOC_H
#define REDSPY_BASE_PRIVATE_JEMALLOC_H

#include <stdbool.h>
#include <stddef.h>

enum { PRIVATE_ZERO = 0x40, PRIVATE_ALIGN_16 = 4, PRIVATE_ALIGN_64 = 6 }; /* MALLOCX_* */

void *private_mallocx(size_t bytes, int flags);
void *private_rallocx(void *memory, size_t bytes, int flags);
size_t private_sallocx(const void *memory, int flags);
void private_dallocx(void *memory, int flags);

/* Once, while there is one thread. On false nothing else here may be called. */
bool private_jemalloc_start(void);

/* Call before any of the above, on each thread that uses them. */
void private_jemalloc_enter(void);

#endif
