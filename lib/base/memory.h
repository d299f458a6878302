/* Reading the host's memory without faulting. No signal handler is involved. */
#ifndef REDSPY_BASE_MEMORY_H
#define REDSPY_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

/*
 * Copies through the kernel, so another thread may unmap the source at any moment. Returns the
 * bytes copied, which stop short at the first unreadable page, or a negative errno value if the
 * system refuses such reads altogether. Reading an untouched page faults it in.
 */
long memory_copy(void *destination, uintptr_t source, size_t bytes);

/* The same for up to 1,024 pieces in one call, packed one after another into the destination. */
long memory_gather(void *destination, size_t bytes, const struct iovec *sources, size_t count);

/* Whether all of the range can be read at this moment. */
bool memory_is_readable(uintptr_t start, size_t bytes);
bool memory_is_writable(uintptr_t start, size_t bytes);

/* Copies all or fails. Where memory_copy is refused it tests the range and reads it directly. */
bool memory_read(void *destination, uintptr_t source, size_t bytes);

/* Copies a string, cut to fit. False if it runs into unreadable memory first. */
bool memory_read_text(char *destination, uintptr_t source, size_t capacity);

#endif
