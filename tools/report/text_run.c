#include "report/text_run.h"

#include <math.h>
#include <string.h>

#include "findings/memory.h"
#include "findings/overview.h"
#include "findings/verdict.h"
#include "profile/identity.h"
#include "profile/ledger.h"
#include "report/text_memory.h"

enum { SUMMARY_CAVEATS = 3, REPORT_CAVEATS = 20 };

/* Follows the figures, which are all the leading process's own. */
static void write_others(const struct terminal *terminal, const struct overview *overview)
{
    const struct report *report = terminal->report;
    if (overview->images > 1)
        fprintf(terminal->out, "; one of the %s that it ran by exec",
                phrase_plural(overview->images, "program").text);
    if (report->model->process_count > 1)
        fprintf(terminal->out, "; %s",
                phrase_plural(report->model->process_count - 1, "other process").text);
    if (overview->largest_other_bytes > overview->process->peak_rss_bytes)
        fprintf(terminal->out, ", of up to %s", phrase_size(overview->largest_other_bytes).text);
}

void text_overview(const struct terminal *terminal)
{
    struct overview overview = overview_of(terminal->report);
    const struct process *first = overview.process;
    struct lifetime life = overview_lifetime(first);
    fprintf(terminal->out, "%sredspy: %s%s", terminal->bold, identity_in_full(first).text,
            terminal->plain);
    if (!isnan(life.time_ms))
        fprintf(terminal->out, ", %s%.3f s", life.knows_time ? "" : "at least ",
                life.time_ms / 1000);
    else if (first->subject && !strcmp(first->subject, "core"))
        fputs(", from its core", terminal->out);
    else if (first->subject)
        fprintf(terminal->out, first->stopped_ms > 0 ? ", stopped for %.2f ms" : ", never stopped",
                first->stopped_ms);
    if (first->peak_rss_bytes)
        fprintf(terminal->out, ", %sRSS %s%s", first->subject ? "" : "peak ",
                life.knows_peak ? "" : "at least ", phrase_size(first->peak_rss_bytes).text);
    text_memory_coverage(terminal);
    write_others(terminal, &overview);
    fputc('\n', terminal->out);
    if (!terminal->summary && overview.mixes_runs)
        fprintf(terminal->out, "%sThese profiles are of more than one run%s, merged\n",
                terminal->warning, terminal->plain);
}

static void write_ledger(const struct terminal *terminal, const struct ledger *ledger)
{
    double whole = ledger->time_ms[LEDGER_END_TO_END];
    for (size_t i = 0; i < LEDGER_TIMES; i++)
        fprintf(terminal->out, "  %-6s  %-15s %12.2f ms %7s  %s\n", i ? "" : "time",
                ledger_time_names[i], ledger->time_ms[i],
                whole > 0 ? phrase_percent(ledger->time_ms[i] / whole).text : "",
                ledger_time_meanings[i]);
    for (size_t i = 0; i < LEDGER_MEMORIES; i++)
        fprintf(terminal->out, "  %-6s  %-15s %15s %7s  %s\n", i ? "" : "memory",
                ledger_memory_names[i], phrase_size(ledger->memory_bytes[i]).text, "",
                ledger_memory_meanings[i]);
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
