#include "report/text_run.h"

#include <math.h>
#include <string.h>

#include "findings/memory.h"
#include "findings/verdict.h"
#include "profile/identity.h"
#include "profile/ledger.h"
#include "report/text_memory.h"

enum { SUMMARY_CAVEATS = 3, REPORT_CAVEATS = 20 };

/* The one that could save most or, of a script's shells and tools, the largest. */
static const struct process *leading_process(const struct report *report)
{
    if (report->memory->leader)
        return report->memory->leader;
    LIST_EACH (process, report->model->processes)
        if ((*process)->peak_rss_bytes == report->peak_rss_bytes)
            return *process;
    return report->model->processes.items[0];
}

/* The ledger of a process that did not end in good order is an earlier one. */
static bool knows_peak(const struct process *process)
{
    return process->complete ||
           (process->death.signal && process->death.peak_rss_bytes != MODEL_UNKNOWN);
}

/* Follows the figures, which are all `first`'s own. */
static void write_others(const struct terminal *terminal, const struct process *first)
{
    const struct report *report = terminal->report;
    size_t images = 0;
    uint64_t largest = 0;
    LIST_EACH (process, report->model->processes)
        if ((*process)->first_image == first->first_image)
            images++;
        else if ((*process)->peak_rss_bytes > largest)
            largest = (*process)->peak_rss_bytes;
    if (images > 1)
        fprintf(terminal->out, "; one of the %s that it ran by exec",
                phrase_plural(images, "program").text);
    if (report->model->process_count > 1)
        fprintf(terminal->out, "; %s",
                phrase_plural(report->model->process_count - 1, "other process").text);
    if (largest > first->peak_rss_bytes)
        fprintf(terminal->out, ", of up to %s", phrase_size(largest).text);
}

/* Each rank of a job is a run of its own, so only one rank's count. */
static bool mixes_runs(const struct model *model, const struct process *first)
{
    LIST_EACH (process, model->processes)
        if ((*process)->rank == first->rank && (*process)->run && first->run &&
            strcmp((*process)->run, first->run) != 0)
            return true;
    return false;
}

void text_overview(const struct terminal *terminal)
{
    const struct model *model = terminal->report->model;
    const struct process *first = leading_process(terminal->report);
    fprintf(terminal->out, "%sredspy: %s%s", terminal->bold, identity_in_full(first).text,
            terminal->plain);
    if (first->death.signal)
        fprintf(terminal->out, ", %.3f s", first->death.time_ms / 1000);
    else if (first->ledger)
        fprintf(terminal->out, ", %s%.3f s", first->complete ? "" : "at least ",
                first->ledger->time_ms[LEDGER_END_TO_END] / 1000);
    else if (first->subject && !strcmp(first->subject, "core"))
        fputs(", from its core", terminal->out);
    else if (first->subject)
        fprintf(terminal->out, first->stopped_ms > 0 ? ", stopped for %.2f ms" : ", never stopped",
                first->stopped_ms);
    if (first->peak_rss_bytes)
        fprintf(terminal->out, ", %sRSS %s%s", first->subject ? "" : "peak ",
                knows_peak(first) ? "" : "at least ", phrase_size(first->peak_rss_bytes).text);
    text_memory_coverage(terminal);
    write_others(terminal, first);
    fputc('\n', terminal->out);
    if (!terminal->summary && mixes_runs(model, first))
        fprintf(terminal->out, "%sThese profiles are of more than one run%s, merged\n",
                terminal->warning, terminal->plain);
}

static const char *const time_meanings[LEDGER_TIMES] = {
    "starting redspy",        "hooks and probes, where they are timed",
    "the program itself",     "writing records",
    "scanning and analysing", "all of it"};
static const char *const memory_meanings[LEDGER_MEMORIES] = {
    "the program's own", "tracking blocks", "call paths", "probes", "scanning and analysing"};

static void write_ledger(const struct terminal *terminal, const struct ledger *ledger)
{
    double whole = ledger->time_ms[LEDGER_END_TO_END];
    for (size_t i = 0; i < LEDGER_TIMES; i++)
        fprintf(terminal->out, "  %-6s  %-15s %12.2f ms %7s  %s\n", i ? "" : "time",
                ledger_time_names[i], ledger->time_ms[i],
                whole > 0 ? phrase_percent(ledger->time_ms[i] / whole).text : "", time_meanings[i]);
    for (size_t i = 0; i < LEDGER_MEMORIES; i++)
        fprintf(terminal->out, "  %-6s  %-15s %15s %7s  %s\n", i ? "" : "memory",
                ledger_memory_names[i], phrase_size(ledger->memory_bytes[i]).text, "",
                memory_meanings[i]);
    if (ledger->time_ms[LEDGER_APPLICATION] > 0)
        fprintf(terminal->out,
                "  By these times, the run took %.2f times as long as it would have alone.\n",
                whole / ledger->time_ms[LEDGER_APPLICATION]);
    if (!isnan(ledger->memory_ratio))
        fprintf(terminal->out, "  redspy's memory is %s of the application's.\n",
                phrase_percent(ledger->memory_ratio).text);
    fprintf(terminal->out, "  Too short to time, and so counted as application: %s.\n",
            phrase_plural(ledger->untimed_hooks, "hook call").text);
}

void text_overhead(const struct terminal *terminal)
{
    LIST_EACH (process, terminal->report->model->processes) {
        if (!terminal->report->options.overhead)
            break;
        terminal_heading(terminal, "Overhead of %s", identity_in_full(*process).text);
        if ((*process)->ledger)
            write_ledger(terminal, (*process)->ledger);
        else
            fputs("  not recorded\n", terminal->out);
    }
}

void text_verdict(const struct terminal *terminal)
{
    const struct memory_findings *memory = terminal->report->memory;
    if (memory->leader || memory->findings.count)
        fprintf(terminal->out, "%s%s%s\n", terminal->bold,
                phrase_safe(terminal->report->verdict->headline).text, terminal->plain);
}

void text_caveats(const struct terminal *terminal)
{
    size_t count = 0, limit = terminal_shown(terminal, SIZE_MAX, SUMMARY_CAVEATS, REPORT_CAVEATS);
    LIST_EACH (caveat, terminal->report->verdict->caveats) {
        if (caveat->flags & CAVEAT_OBVIOUS || (caveat->flags & CAVEAT_MINOR && terminal->summary))
            continue;
        if (!count && !terminal->summary)
            fputc('\n', terminal->out);
        if (count++ < limit)
            terminal_note(terminal, caveat->text);
    }
    if (count > limit)
        terminal_note(
            terminal,
            phrase_format("%zu more; 'redspy report --all' shows every one", count - limit).text);
}
