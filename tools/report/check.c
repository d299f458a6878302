#include "report/check.h"

#include <string.h>

#include "findings/verdict.h"
#include "profile/identity.h"
#include "report/text_account.h"

enum { SHOWN_ENTRIES = 20 };

/* Exact where rounding would make it look the same as `other`. */
static struct phrase size_beside(uint64_t bytes, uint64_t other)
{
    return bytes != other && !strcmp(phrase_size(bytes).text, phrase_size(other).text)
               ? phrase_plural(bytes, "byte")
               : phrase_size(bytes);
}

static void write_subject(const struct terminal *terminal, const struct process *process,
                          size_t over)
{
    fprintf(
        terminal->out, "%s%s:%s %s", over ? terminal->warning : terminal->bold,
        over ? "Over budget" : "Within budget", terminal->plain,
        phrase_cut(process->command.count ? basename(process->command.items[0]) : NULL, 60).text);
    if (terminal->report->model->process_count > 1)
        fprintf(terminal->out, " (%s)", identity_in_short(process).text);
}

static void write_count(const struct terminal *terminal, size_t over)
{
    size_t processes = terminal->report->model->process_count;
    if (processes > 1 && over)
        fprintf(terminal->out, "Over it: %zu of %s\n", over,
                phrase_plural(processes, "process").text);
}

static void write_peak(const struct terminal *terminal, const struct budget *budget,
                       const struct budget_result *result)
{
    uint64_t peak = result->highest->peak_rss_bytes;
    write_subject(terminal, result->highest, result->peaks_over);
    fprintf(terminal->out, " has a peak RSS of %s; the budget is %s\n",
            size_beside(peak, budget->peak_bytes).text, size_beside(budget->peak_bytes, peak).text);
    write_count(terminal, result->peaks_over);
}

static void write_savable(const struct terminal *terminal, const struct budget *budget,
                          const struct budget_result *result)
{
    uint64_t savable = result->savable_bytes, allowed = result->allowed_bytes;
    write_subject(terminal, result->process, result->processes_over);
    fprintf(terminal->out, " could save %s; the budget is %s", size_beside(savable, allowed).text,
            size_beside(allowed, savable).text);
    if (budget->relative)
        fprintf(terminal->out, ", %g%% of its peak RSS of %s", budget->percent,
                phrase_size(result->process->peak_rss_bytes).text);
    fputc('\n', terminal->out);
    write_count(terminal, result->processes_over);
}

static size_t shown_of(const struct terminal *terminal, size_t count)
{
    return terminal_shown(terminal, count, 0, SHOWN_ENTRIES);
}

static void write_entries(const struct terminal *terminal, const struct budget_result *result)
{
    size_t count = result->entries.count;
    size_t shown = shown_of(terminal, count);
    for (size_t i = 0; i < shown; i++) {
        const struct memory_site *site = result->entries.items[i].site;
        const struct claim *claim = &result->entries.items[i].history->claim;
        const struct memory_advice *advice = &result->entries.items[i].advice;
        fprintf(terminal->out, "\n    %s%9s%s  %s%-10s%s %s%s\n    %s; id %s\n", terminal->bold,
                phrase_size(claim->savable_bytes).text, terminal->plain, terminal->accent,
                patterns_name(claim->pattern), terminal->plain, terminal_title(site->object).text,
                claim->contents->estimated ? " (estimated)" : "",
                phrase_safe(advice->evidence).text, site->id);
        terminal_advice(terminal, advice->change);
    }
    if (shown < count)
        fprintf(terminal->out, "\n... and %s more\n", phrase_count(count - shown).text);
    fputs("\nTo accept a site, give --ignore its id, function, variable or file.\n", terminal->out);
}

static void write_notes(const struct terminal *terminal, const struct budget *budget,
                        const struct budget_result *result)
{
    if (result->ignored.count)
        fprintf(terminal->out, "Ignored: %s\n",
                phrase_plural(result->ignored.count, "finding").text);
    for (size_t i = 0; i < shown_of(terminal, result->ignored.count); i++) {
        const struct memory_site *site = result->ignored.items[i];
        fprintf(terminal->out, "    %9s  %-10s %s\n", phrase_size(site->savable_bytes).text,
                patterns_name(site->shown->claim.pattern), terminal_title(site->object).text);
    }
    if (terminal->report->memory->hidden_findings)
        fprintf(terminal->out,
                "Not counted without --all: %s, small or no longer true at the end\n",
                phrase_plural(terminal->report->memory->hidden_findings, "finding").text);
    LIST_EACH (sites, budget->accepted)
        if (!sites->matches)
            fprintf(terminal->out, "%snote:%s --ignore '%s' matches no finding\n",
                    terminal->warning, terminal->plain, phrase_safe(sites->glob).text);
}

void check_write(FILE *out, const struct report *report, const struct budget *budget,
                 const struct budget_result *result)
{
    struct terminal terminal = terminal_open(out, report, false);
    if (budget->peak_bytes != MODEL_UNKNOWN)
        write_peak(&terminal, budget, result);
    if (budget->limits_savable)
        write_savable(&terminal, budget, result);
    fprintf(out, "%s\n", phrase_safe(report->verdict->headline).text);
    if (budget->limits_savable)
        write_notes(&terminal, budget, result);
    if (result->peaks_over)
        text_account(&terminal);
    if (result->processes_over)
        write_entries(&terminal, result);
}
