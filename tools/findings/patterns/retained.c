/* The allocator holds freed memory at the peak. Its site is the one of unknown kind. */
#include "findings/patterns/claim.h"
#include "findings/peak.h"

enum { LEAST_RETAINED_BYTES = 4 << 20 };

static uint64_t free_pages(const struct snapshot *snapshot)
{
    return snapshot->free_page_bytes < snapshot->rss_bytes ? snapshot->free_page_bytes
                                                           : snapshot->rss_bytes;
}

static uint64_t saving_in(const struct claim *claim, const struct site_records *records,
                          const struct snapshot *snapshot)
{
    (void)claim, (void)records;
    return free_pages(snapshot);
}

/* Memory that was in use at a moment just as high is no reason for the peak. */
static bool lowers_peak(const struct site_records *records, const struct snapshot *peak)
{
    LIST_EACH (snapshot, records->process->scan->snapshots)
        if ((*snapshot)->rss_bytes - free_pages(*snapshot) > peak->rss_bytes - free_pages(peak) / 4)
            return false;
    return true;
}

static void judge_site(struct pool *pool, struct claim *claim, const struct site_records *records)
{
    const struct snapshot *peak =
        records->object->kind == OBJECT_UNKNOWN ? peak_snapshot(records->process) : NULL;
    uint64_t bytes = peak ? free_pages(peak) : 0;
    if (bytes < LEAST_RETAINED_BYTES || bytes < peak->rss_bytes / 8 || !lowers_peak(records, peak))
        return;
    claim_of_site(pool, claim, records->object, (struct block_total){0, bytes, bytes}, false);
    claim->snapshot = peak;
    claim->savable_bytes = bytes;
}

static void advise(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    static const char *const changes[] = {
        [ALLOCATOR_GLIBC] = "call malloc_trim(0) after the frees, before memory grows again",
        [ALLOCATOR_JEMALLOC] =
            "run with MALLOC_CONF=dirty_decay_ms:0, which returns pages as they are freed",
        [ALLOCATOR_TCMALLOC] =
            "call MallocExtension_ReleaseFreeMemory() after the frees, before memory grows again",
        [ALLOCATOR_OTHER] =
            "have the allocator return free pages to the system before memory grows again",
    };
    enum allocator allocator = claim->snapshot->allocator;
    advice->change = changes[allocator];
    advice->shape = "whole free pages";
    advice->evidence =
        pool_format(pool, "%s holds them at the peak",
                    allocator == ALLOCATOR_OTHER ? "the allocator" : allocator_names[allocator]);
}

const struct pattern_rules retained_pattern = {
    .name = "retained",
    .summary = "The allocator keeps freed pages",
    .ease = 1,
    .judge_site = judge_site,
    .saving_in = saving_in,
    .advise = advise,
};
