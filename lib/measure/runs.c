#include "measure/runs.h"

enum {
    MOST_RUNS = 1 << 15,
    LARGE_REGION_BYTES = 256 << 10,
    RSS_SLACK_BYTES = 1 << 20, /* the kernel's count may lag */
};

static bool is_only_read(const struct region *region)
{
    return region->kind == REGION_FILE && !region->writable;
}

/* Whether it pays to scan it by itself, since it is known whether its pages are a file's. */
static bool is_large_and_plain(const struct region *region)
{
    return (region->kind == REGION_ANONYMOUS || is_only_read(region)) &&
           region->end - region->start >= LARGE_REGION_BYTES;
}

/* Books a run to its regions, from *region on, and keeps a part for each. */
static void add(struct source *source, struct page_run run, struct region **region,
                const struct region *end, run_list *runs)
{
    for (; *region < end && (*region)->start < run.end; ++*region) {
        struct region *holder = *region;
        struct page_run part = run;
        part.start = run.start > holder->start ? run.start : holder->start;
        part.end = run.end < holder->end ? run.end : holder->end;
        if (part.start < part.end) {
            uint64_t bytes = run.is_zero_page ? 0 : part.end - part.start;
            *(run.state == PAGE_UNKNOWN ? &holder->uncounted_bytes : &holder->rss_bytes) += bytes;
            holder->anonymous_bytes += run.state == PAGE_OWN ? bytes : 0;
            if (holder->kind == REGION_DEVICE)
                part.state = PAGE_UNKNOWN;
            else if (is_only_read(holder) && run.state == PAGE_OWN)
                part.state = PAGE_SHARED;
            LIST_PUSH(source, *runs, part);
        }
        if (holder->end > run.end)
            return;
    }
}

/* Of regions that are alike in is_large_and_plain. */
static bool scan(struct source *source, struct region *region, const struct region *end,
                 run_list *runs)
{
    struct page_run some[SCANNER_MOST_RUNS];
    bool has_files = !is_large_and_plain(region);
    for (uintptr_t at = region->start;; at = some[SCANNER_MOST_RUNS - 1].end) {
        long count = source->scanner->scan(at, end[-1].end, has_files, some);
        for (long i = 0; i < count; i++)
            add(source, some[i], &region, end, runs);
        if (count < SCANNER_MOST_RUNS || runs->count > MOST_RUNS)
            return count >= 0 && runs->count <= MOST_RUNS;
    }
}

static bool scan_all(struct source *source, region_list *regions, run_list *runs)
{
    struct region *end = regions->items + regions->count;
    while (end > regions->items && end[-1].start >> ADDRESS_BITS) /* [vsyscall] */
        end--;
    for (const struct region *region = regions->items; region < end; region++)
        if (region->may_be_device)
            return false;
    for (struct region *first = regions->items, *next = first; first < end; first = next) {
        while (next < end && is_large_and_plain(next) == is_large_and_plain(first))
            next++;
        if (!scan(source, first, next, runs))
            return false;
    }
    return true;
}

bool runs_read(struct source *source, region_list *regions, run_list *runs)
{
    if (!source->scanner || source->shares_pages)
        return false;
    regions_read_bare(source, regions);
    bool is_whole = regions->count && scan_all(source, regions, runs);
    uint64_t rss_bytes = 0;
    for (size_t i = 0; i < regions->count; i++) {
        regions_conclude(&regions->items[i]);
        rss_bytes += regions->items[i].rss_bytes;
    }
    /* Pages of hugetlbfs pass for resident, and on some kernels the huge page of zeros does. */
    if (!is_whole || rss_bytes > source->scanner->count_rss_bytes() + RSS_SLACK_BYTES)
        runs->count = 0;
    return runs->count;
}

enum page_state runs_state_at(const run_list *runs, size_t *hint, uintptr_t address, uintptr_t *end)
{
    size_t low = *hint;
    if (low >= runs->count || address < runs->items[low].start || address >= runs->items[low].end) {
        low = 0;
        for (size_t high = runs->count; low < high;) {
            size_t middle = low + (high - low) / 2;
            if (runs->items[middle].end <= address)
                low = middle + 1;
            else
                high = middle;
        }
    }
    if ((*hint = low) == runs->count)
        return PAGE_ABSENT;
    const struct page_run *run = &runs->items[low];
    uintptr_t limit = address < run->start ? run->start : run->end;
    *end = limit < *end ? limit : *end;
    return address < run->start ? PAGE_ABSENT : run->state;
}
