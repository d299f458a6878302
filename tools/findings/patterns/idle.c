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

static struct block_total idle_in(const struct site_records *records,
                                  const struct snapshot *snapshot,
                                  const struct idle_block **largest)
{
    struct block_total total = {0};
    LIST_EACH (idle, records->idle) {
        if (!is_idle_in(*idle, snapshot) || !matters(records->process, *idle))
            continue;
        if (!total.blocks++ || (*idle)->resident_bytes > (*largest)->resident_bytes)
            *largest = *idle;
        uint64_t bytes = (*idle)->object.bytes;
        total.bytes += bytes == MODEL_UNKNOWN ? (*idle)->resident_bytes : bytes;
        total.resident_bytes += (*idle)->resident_bytes;
    }
    return total;
}

static uint64_t saving_in(const struct site_records *records, const struct snapshot *snapshot)
{
    const struct idle_block *largest;
    return idle_in(records, snapshot, &largest).resident_bytes;
}

/* The share of its saving that would come off the peak, were it the only finding. */
static double reach_of(const struct site_records *records, uint64_t savable)
{
    double peak = 0, remaining = 0;
    LIST_EACH (snapshot, records->process->scan->snapshots) {
        peak = fmax(peak, (double)(*snapshot)->rss_bytes);
        remaining =
            fmax(remaining, (double)(*snapshot)->rss_bytes - (double)saving_in(records, *snapshot));
    }
    return (peak - remaining) / (double)savable;
}

static void judge_site(struct pool *pool, struct claim *claim, const struct site_records *records)
{
    if (!records->idle.count)
        return;
    LIST_EACH (snapshot, records->process->scan->snapshots) {
        const struct idle_block *largest = NULL;
        struct block_total total = idle_in(records, *snapshot, &largest);
        if (!largest || total.resident_bytes <= claim->savable_bytes)
            continue;
        claim_of_site(pool, claim, &largest->object, total, false);
        claim->idle = largest;
        claim->writes = WRITES_NONE;
        claim->savable_bytes = total.resident_bytes;
    }
    /* A change of its values would save all along, and on a machine of any speed. */
    if (claim->savable_bytes)
        claim->discount = fmin(0.75, 1 - reach_of(records, claim->savable_bytes));
}

static void advise(struct pool *pool, const struct claim *claim, struct memory_advice *advice)
{
    if (!claim->declared)
        advice->shape = pool_format(pool, "%s in %s", phrase_size(claim->total.bytes).text,
                                    phrase_plural(claim->total.blocks, "block").text);
    advice->evidence =
        pool_format(pool, "neither read nor written from %.2f s to its end at %.2f s",
                    claim->idle->since_ms / 1000, claim->idle->until_ms / 1000);
    advice->change = claim->idle->object.kind == OBJECT_STATIC
                         ? "unless other input needs it later, move it to the heap and free it "
                           "after its last use"
                         : "unless other input needs it later, free it after its last use";
}

const struct pattern_rules idle_pattern = {
    .name = "idle",
    .ease = 0.7,
    .judge_site = judge_site,
    .saving_in = saving_in,
    .advise = advise,
};
