/*
 * Copies a local heap with memcpy, where the kernel's copy would take three times as long. A fault
 * here would be the host's end, so whatever is in doubt is left to the kernel.
 */
#ifndef REDSPY_MEASURE_PLAIN_COPY_H
#define REDSPY_MEASURE_PLAIN_COPY_H

#include "measure/pages.h"

/* As source->read, for parts whose pages are present. Only those `of_heap` blocks are copied so. */
long plain_copy_or_read(struct pages *pages, bool of_heap, void *into, size_t bytes,
                        const struct iovec *parts, size_t count);

#endif
