#include "findings/verdict.h"

#include "findings/memory.h"
#include "profile/identity.h"

static struct phrase in_process(const struct report *report, const struct process *process,
                                const char *which)
{
    if (report->model->process_count < 2)
        return phrase_safe("");
    return phrase_format(
        " in %s (%s), %s", identity_in_short(process).text,
        phrase_cut(process->command.count ? process->command.items[0] : NULL, 40).text, which);
}

static struct phrase with_share(uint64_t bytes, uint64_t peak, const char *of)
{
    if (peak < bytes)
        return phrase_size(bytes);
    return phrase_format("%s (%.0f%%%s)", phrase_size(bytes).text,
                         100 * (double)bytes / (double)peak, of);
}

static struct phrase headline_of(const struct report *report, const struct verdict *verdict)
{
    const struct memory_findings *memory = report->memory;
    const struct process *leader = memory->leader;
    if (leader && memory->savable_bytes)
        return phrase_format(
            "Could save %s%s%s",
            with_share(memory->savable_bytes, leader->peak_rss_bytes, " of peak").text,
            in_process(report, leader, "the most of any").text,
            memory->peak_is_elsewhere ? ", but not when RSS was highest" : "");
    if (memory->findings.count)
        return phrase_safe("No sure saving: what follows loses precision, or did not last");
    if (!leader)
        return phrase_safe("Memory was not scanned");
    return phrase_safe(verdict->conclusive ? "The scan found nothing that would save 1% of peak RSS"
                                           : "Inconclusive: memory that may matter was not read");
}

const struct verdict *verdict_build(const struct report *report)
{
    struct pool *pool = &report->model->pool;
    struct verdict *verdict = POOL_NEW(pool, struct verdict);
    verdict->peak_savable_bytes = MODEL_UNKNOWN;
    verdict->caveats = caveats_of(report);
    verdict->conclusive =
        !verdict->caveats.count || verdict->caveats.items[0].weight == CAVEAT_REMARK;
    verdict->headline = pool_copy(pool, headline_of(report, verdict).text);
    return verdict;
}
