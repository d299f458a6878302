#include "measure/plain_copy.h"

#include <string.h>

enum { LEAST_PLAIN_BYTES = 2048 }; /* shorter parts are quicker in one system call together */

/* The kernel's list does not show a protection key, which holds for a whole region. */
static const struct region *readable_region_of(struct pages *pages, struct iovec part)
{
    uintptr_t start = (uintptr_t)part.iov_base, end = start + part.iov_len;
    const struct region *region = pages->tested;
    if (region && start >= region->start && end <= region->end)
        return region;
    region = regions_from(&pages->regions, start);
    char byte;
    if (region == pages->regions.items + pages->regions.count || region->start > start ||
        region->end < end || region->kind != REGION_ANONYMOUS ||
        source_copy(pages->source, &byte, start, 1) != 1)
        return NULL;
    return pages->tested = region;
}

/* A record can be stale, and its pages ours, which may be gone by now; but none below the break. */
static bool copy_plainly(struct pages *pages, void *into, struct iovec part, bool is_alone)
{
    const struct region *region = readable_region_of(pages, part);
    if (!region ||
        (strcmp(region->name, "[heap]") != 0 &&
         ((!is_alone && part.iov_len < LEAST_PLAIN_BYTES) || !pages->source->is_mapped(part))))
        return false;
    memcpy(into, part.iov_base, part.iov_len);
    return true;
}

long plain_copy_or_read(struct pages *pages, bool of_heap, void *into, size_t bytes,
                        const struct iovec *parts, size_t count)
{
    size_t done = 0, copied = 0;
    while (done < count && of_heap && pages->source->is_alone &&
           copy_plainly(pages, (char *)into + copied, parts[done], count == 1))
        copied += parts[done++].iov_len;
    if (done == count)
        return (long)copied;
    long rest = pages->source->read(pages->source, (char *)into + copied, bytes - copied,
                                    parts + done, count - done);
    return rest < 0 ? rest : (long)copied + rest;
}
