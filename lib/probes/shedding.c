#include "probes/shedding.h"

#include <sys/mman.h>

#include "base/proc.h"
#include "base/system.h"

enum { BATCH_PAGES = 128, FILE_BIT = 61 };

void shedding_release(uintptr_t start, uintptr_t end)
{
    uint64_t entries[BATCH_PAGES];
    for (start = page_ceiling(start); start < page_floor(end); start += BATCH_PAGES * PAGE_BYTES) {
        size_t count = (end - start) / PAGE_BYTES;
        count = count < BATCH_PAGES ? count : BATCH_PAGES;
        if (proc_read(PROC_PAGEMAP, entries, count * sizeof *entries,
                      start / PAGE_BYTES * sizeof *entries) != (long)(count * sizeof *entries))
            return;
        for (size_t first = 0, next; first < count; first = next + 1) {
            for (next = first; next < count && (entries[next] >> FILE_BIT & 1);)
                next++;
            if (next > first)
                system_call(SYS_madvise, start + first * PAGE_BYTES, (next - first) * PAGE_BYTES,
                            MADV_DONTNEED);
        }
    }
}
