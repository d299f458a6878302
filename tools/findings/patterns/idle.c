/* A block is no longer read or written, while the program grows. */
#include <math.h>

#include "findings/patterns/claim.h"

enum { SHORTEST_IDLE_MS = 200 };

/* It may have been in use right up to the snapshot at which the watch began. */
static bool is_idle_in(const struct idle_block *idle, const struct snapshot *snapshot)
{
    return idle->since_ms < snapshot->time_ms && snapshot->time_ms <= idle->until_ms;
}

/* Results wait to be freed at the end of every program, which costs nothing. */
static bool matters(const struct process *process, const struct idle_block *idle)
{
    uint64_t before = 0, after = 0;
    LIST_EACH (snapshot, process->scan->snapshots) {
        if ((*snapshot)->time_ms <= idle->since_ms)
            before = (*snapshot)->rss_bytes;
        if (is_idle_in(idle, *snapshot) && (*snapshot)->rss_bytes > after)
            after = (*snapshot)->rss_bytes;
    }
    return idle->until_ms - idle->since_ms >= SHORTEST_IDLE_MS && before &&
           after >= before + idle->resident_bytes / 4;
}

static struct block_total idle_in(const struct claim *claim, const struct snapshot *snapshot)
{
    struct block_total total = {0};
    LIST_EACH (idle, claim->idle) {
        if (!is_idle_in(*idle, snapshot))
            continue;
        uint64_t bytes = (*idle)->object.bytes;
        total.blocks++;
        total.bytes += bytes == MODEL_UNKNOWN ? (*idle)->resident_bytes : bytes;
        total.resident_bytes += (*idle)->resident_bytes;
    }
    return total;
}

static uint64_t saving_in(const struct claim *claim, const struct site_records *records,
                          const struct snapshot *snapshot)
{
    (void)records;
    return idle_in(claim, snapshot).resident_bytes;
}

static const struct idle_block *largest_of(const struct claim *claim)
{
    const struct idle_block *largest = claim->idle.items[0];
    LIST_EACH (idle, claim->idle)
        largest = (*idle)->resident_bytes > largest->resident_bytes ? *idle : largest;
    return largest;
}

static void judge_site(struct pool *pool, struct claim *claim, const struct site_records *records)
{
    LIST_EACH (idle, records->idle)
        if ((*idle)->resident_bytes && matters(records->process, *idle))
            *LIST_ADD(pool, claim->idle) = *idle;
    if (!claim->idle.count)
        return;
    struct block_total most = {0};
    double peak = 0, remaining = 0;
    LIST_EACH (snapshot, records->process->scan->snapshots) {
        struct block_total total = idle_in(claim, *snapshot);
        most = total.resident_bytes > most.resident_bytes ? total : most;
        peak = fmax(peak, (double)(*snapshot)->rss_bytes);
        remaining = fmax(remaining, (double)(*snapshot)->rss_bytes - (double)total.resident_bytes);
    }
    claim_of_site(pool, claim, &largest_of(claim)->object, most, false);
    claim->writes = WRITES_NONE;
    claim->savable_bytes = most.resident_bytes;
    /* What comes too late for the peak gives way to a change of values, which saves all along. */
    claim->discount = fmin(0.75, 1 - (peak - remaining) / (double)most.resident_bytes);
}

static void advise(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    const struct idle_block *idle = largest_of(claim);
    if (!claim->declared)
        advice->shape = pool_format(pool, "%s in %s", phrase_size(claim->total.bytes).text,
                                    phrase_plural(claim->total.blocks, "block").text);
    advice->evidence =
        pool_format(pool, "neither read nor written from %.2f s to its end at %.2f s",
                    idle->since_ms / 1000, idle->until_ms / 1000);
    advice->change = idle->object.kind == OBJECT_STATIC
                         ? "unless other input needs it later, move it to the heap and free it "
                           "after its last use"
                         : "unless other input needs it later, free it after its last use";
}

const struct pattern_rules idle_pattern = {
    .name = "idle",
    .summary = "A block is kept after its last use",
    .ease = 0.7,
    .judge_site = judge_site,
    .saving_in = saving_in,
    .advise = advise,
};
