#include "report/check.h"

#include <string.h>

#include "findings/verdict.h"
#include "profile/identity.h"
#include "report/terminal.h"

enum { SHOWN_ENTRIES = 20 };

/* Exact where rounding would make it look the same as `other`. */
static struct phrase size_beside(uint64_t bytes, uint64_t other)
{
    return bytes != other && !strcmp(phrase_size(bytes).text, phrase_size(other).text)
               ? phrase_plural(bytes, "byte")
               : phrase_size(bytes);
}

static void write_headline(const struct terminal *terminal, const struct budget *budget,
                           const struct budget_result *result)
{
    const struct process *process = result->process;
    uint64_t savable = result->savable_bytes, allowed = result->allowed_bytes;
    size_t processes = terminal->report->model->process_count;
    fprintf(
        terminal->out, "%s%s:%s %s", result->processes_over ? terminal->warning : terminal->bold,
        result->processes_over ? "Over budget" : "Within budget", terminal->plain,
        phrase_cut(process->command.count ? basename(process->command.items[0]) : NULL, 60).text);
    if (processes > 1)
        fprintf(terminal->out, " (%s)", identity_in_short(process).text);
    fprintf(terminal->out, " could save %s; the budget is %s", size_beside(savable, allowed).text,
            size_beside(allowed, savable).text);
    if (budget->relative)
        fprintf(terminal->out, ", %g%% of its peak RSS of %s", budget->percent,
                phrase_size(process->peak_rss_bytes).text);
    fputc('\n', terminal->out);
    if (processes > 1 && result->processes_over)
        fprintf(terminal->out, "Over it: %zu of %s\n", result->processes_over,
                phrase_plural(processes, "process").text);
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
                patterns_name(claim->pattern), terminal->plain, terminal_place(site->object).text,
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
                patterns_name(site->shown->claim.pattern), terminal_place(site->object).text);
    }
    if (terminal->report->memory->hidden_findings)
        fprintf(terminal->out, "Not counted without --all: %s, small or fading\n",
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
    write_headline(&terminal, budget, result);
    fprintf(out, "%s\n", phrase_safe(report->verdict->headline).text);
    write_notes(&terminal, budget, result);
    if (result->processes_over)
        write_entries(&terminal, result);
}
