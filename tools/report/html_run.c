#include "report/html_run.h"

#include <string.h>

#include "findings/account.h"
#include "findings/overview.h"
#include "findings/verdict.h"
#include "profile/ledger.h"
#include "report/json_values.h"

static json_t *json_of_overview(const struct report *report)
{
    struct overview overview = overview_of(report);
    const struct memory_findings *memory = report->memory;
    return json_pack(
        "{sb so so so so so sb so}", "all", report->options.all, "process",
        json_of_count(overview.process->index), "images", json_of_count(overview.images),
        "process_count", json_of_count(report->model->process_count), "peak_rss_bytes",
        json_of_count(report->peak_rss_bytes), "largest_other_bytes",
        json_of_count(overview.largest_other_bytes), "mixes_runs", overview.mixes_runs,
        "inspected_share",
        memory->leader ? json_of_number(account_inspected_share(report)) : json_null());
}

static json_t *json_of_signal(uint64_t signal)
{
    const char *name = sigabbrev_np((int)signal);
    if (!signal)
        return json_null();
    return name ? json_sprintf("SIG%s", name) : json_sprintf("signal %d", (int)signal);
}

static void add_to_process(json_t *json, const struct report *report, const struct process *process)
{
    struct lifetime life = overview_lifetime(process);
    const struct snapshot *peak = report->at_peak->of[process->index].snapshot;
    json_object_update_new(
        json,
        json_pack(
            "{so sb so sb so so so s[]}", "time_ms", json_of_number(life.time_ms), "knows_time",
            life.knows_time, "peak_rss_bytes",
            json_of_count(process->peak_rss_bytes ? process->peak_rss_bytes : MODEL_UNKNOWN),
            "knows_peak", life.knows_peak, "signal", json_of_signal(life.signal), "peak_snapshot",
            json_of_count(peak ? peak->index : MODEL_UNKNOWN), "savable_bytes",
            json_of_count(report->memory->totals[process->index].most_savable_bytes), "freed"));
}

/* A finding that saves more as a block is freed than in any snapshot is in no snapshot's total. */
static void add_freed(json_t *processes, const struct memory_site *site,
                      const struct history *history)
{
    const struct trend_point *best = NULL;
    LIST_EACH (point, history->trend)
        if (!best || point->savable_bytes > best->savable_bytes ||
            (point->savable_bytes == best->savable_bytes && point->snapshot))
            best = point;
    if (best && !best->snapshot && best->savable_bytes)
        json_array_append_new(
            json_object_get(json_array_get(processes, history->process->index), "freed"),
            json_pack("{so so so}", "time_ms", json_of_number(best->time_ms), "savable_bytes",
                      json_of_count(best->savable_bytes), "finding", json_of_count(site->rank)));
}

static void add_to_caveat(json_t *json, const struct caveat *caveat)
{
    bool aside = caveat->flags & (CAVEAT_MINOR | CAVEAT_OBVIOUS | CAVEAT_OF_NAMES);
    json_object_set_new(json, "aside", json_boolean(aside));
}

static json_t *json_of_meanings(const char *const *names, const char *const *meanings, size_t count)
{
    json_t *json = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(json, names[i], json_string(meanings[i]));
    return json;
}

void html_run_add(json_t *json, const struct report *report)
{
    json_t *processes = json_object_get(json, "processes");
    LIST_EACH (process, report->model->processes)
        add_to_process(json_array_get(processes, (*process)->index), report, *process);
    LIST_EACH (site, report->memory->findings)
        LIST_EACH (history, (*site)->processes)
            if (memory_counts(*history, report->options.all))
                add_freed(processes, *site, *history);
    json_t *caveats = json_object_get(json_object_get(json, "verdict"), "caveats");
    for (size_t i = 0; i < report->verdict->caveats.count; i++)
        add_to_caveat(json_array_get(caveats, i), &report->verdict->caveats.items[i]);
    json_object_set_new(json, "overview", json_of_overview(report));
    json_object_set_new(
        json, "meanings",
        json_pack("{so so}", "time",
                  json_of_meanings(ledger_time_names, ledger_time_meanings, LEDGER_TIMES), "memory",
                  json_of_meanings(ledger_memory_names, ledger_memory_meanings, LEDGER_MEMORIES)));
}
