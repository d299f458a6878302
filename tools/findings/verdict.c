#include "findings/verdict.h"

#include <string.h>

#include "findings/account.h"
#include "findings/replicas.h"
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

static uint64_t inherited_saving(const struct report *report, const struct process *child)
{
    const struct snapshot *peak = report->at_peak->of[child->index].snapshot;
    if (!peak || !peak->unread[UNREAD_INHERITED])
        return 0;
    const struct process *parent = NULL;
    LIST_EACH (process, report->model->processes)
        if ((*process)->pid == child->parent_pid && (*process)->host == child->host &&
            (*process)->start_ms <= child->start_ms)
            parent = *process;
    return parent ? peak_inherited_saving(child, parent, &report->memory->totals[parent->index])
                  : 0;
}

/* The highest peak of any process, less the highest that any would be left with. */
static uint64_t fall_of_peak(const struct report *report, uint64_t *peak)
{
    uint64_t remaining = 0;
    LIST_EACH (process, report->model->processes) {
        struct peak_outlook outlook =
            peak_outlook(*process, &report->memory->totals[(*process)->index]);
        uint64_t inherited = inherited_saving(report, *process);
        outlook.remaining_bytes -= inherited < outlook.remaining_bytes ? inherited : 0;
        *peak = outlook.peak_bytes > *peak ? outlook.peak_bytes : *peak;
        remaining = outlook.remaining_bytes > remaining ? outlook.remaining_bytes : remaining;
    }
    const struct account *largest = report->at_peak->largest;
    return largest && largest->process->peak_rss_bytes == report->peak_rss_bytes ? *peak - remaining
                                                                                 : MODEL_UNKNOWN;
}

static bool has_seen_peak(const struct report *report, const struct verdict *verdict)
{
    LIST_EACH (caveat, verdict->caveats)
        if (caveat->weight == CAVEAT_DOUBT && !strcmp(caveat->code, "peak-unseen"))
            return false;
    return report->at_peak->largest->process->complete;
}

static struct phrase headline_of_peak(const struct report *report, const struct verdict *verdict,
                                      uint64_t peak)
{
    uint64_t fall = verdict->peak_savable_bytes;
    const struct memory_findings *memory = report->memory;
    struct phrase savable = phrase_size(memory->savable_bytes);
    if (fall < peak / 100 && fall < memory->savable_bytes / 2)
        return phrase_format("Could save %s%s, but %s", savable.text,
                             in_process(report, memory->leader, "the most of any").text,
                             has_seen_peak(report, verdict) ? "the peak would not fall"
                                                            : "what the peak held is not known");
    struct phrase more = phrase_format("; the findings save up to %s at one time", savable.text);
    return phrase_format("%s could fall by %s%s%s",
                         report->at_peak->largest->process->subject ? "As it is now, RSS" : "Peak",
                         with_share(fall, peak, "").text,
                         in_process(report, report->at_peak->largest->process, "the largest").text,
                         fall < memory->savable_bytes / 4 * 3 ? more.text : "");
}

static struct phrase headline_of(const struct report *report, const struct verdict *verdict,
                                 uint64_t peak)
{
    const struct memory_findings *memory = report->memory;
    const struct process *leader = memory->leader;
    if (leader && memory->savable_bytes && verdict->peak_savable_bytes != MODEL_UNKNOWN)
        return headline_of_peak(report, verdict, peak);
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
    if (verdict->conclusive && report->replicas->sites.count)
        return phrase_format("Sharing between processes would save %s%s, on one host",
                             phrase_size(report->replicas->sites.items[0]->savable_bytes).text,
                             report->replicas->sites.count > 1 ? " or more" : "");
    LIST_EACH (caveat, verdict->caveats)
        if (verdict->conclusive && !strcmp(caveat->code, "unread"))
            return phrase_format("Nothing to save in the %.0f%% of the peak that was read",
                                 100 * account_inspected_share(report));
    return phrase_safe(verdict->conclusive ? "The scan found nothing that would save 1% of peak RSS"
                                           : "Inconclusive: memory that may matter was not read");
}

const struct verdict *verdict_build(const struct report *report)
{
    struct pool *pool = &report->model->pool;
    struct verdict *verdict = POOL_NEW(pool, struct verdict);
    uint64_t peak = 0;
    verdict->peak_savable_bytes = fall_of_peak(report, &peak);
    verdict->caveats = caveats_of(report);
    verdict->conclusive =
        !verdict->caveats.count || verdict->caveats.items[0].weight == CAVEAT_REMARK;
    verdict->headline = pool_copy(pool, headline_of(report, verdict, peak).text);
    return verdict;
}
