#include "report/text_memory.h"

#include <inttypes.h>
#include <string.h>

#include "findings/memory.h"
#include "report/text_processes.h"

enum { SUMMARY_FINDINGS = 4, REPORT_FINDINGS = 40, REPORT_UNTOUCHED = 5 };

void text_memory_coverage(const struct terminal *terminal)
{
    const struct memory_findings *memory = terminal->report->memory;
    if (memory->leader)
        fprintf(terminal->out, ", %.0f%% inspected in %s", 100 * memory->inspected_share,
                phrase_plural(memory->leader->scan->snapshots.count, "snapshot").text);
}

static void write_evidence(const struct terminal *terminal, const struct memory_site *site)
{
    const struct history *history = site->shown;
    const struct claim *claim = &history->claim;
    fprintf(terminal->out, "    %s, %s, ", phrase_cut(site->advice.shape, 100).text,
            phrase_safe(site->advice.evidence).text);
    if (history->snapshots_held)
        fprintf(terminal->out, "in %" PRIu64 " of %s", history->snapshots_held,
                phrase_plural(history->snapshots_live, "snapshot").text);
    else
        fputs("when it was freed", terminal->out);
    if (history->fading)
        fprintf(terminal->out, ", %sbut not in the end%s", terminal->warning, terminal->plain);
    if (claim->total.blocks < history->site_blocks && !claim->contents->estimated)
        fprintf(terminal->out, "; the site has %s",
                phrase_plural(history->site_blocks, "block").text);
    fputc('\n', terminal->out);
    if (site->original)
        fprintf(terminal->out, "    a copy of %s\n", terminal_place(site->original).text);
}

static void write_details(const struct terminal *terminal, const struct memory_site *site)
{
    const struct claim *claim = &site->shown->claim;
    fprintf(terminal->out, "    %s%s resident of %s", terminal->dim,
            phrase_size(claim->total.resident_bytes).text, phrase_size(claim->total.bytes).text);
    const char *separator = "; also ";
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
        if (site->shown->patterns >> pattern & 1 && pattern != claim->pattern) {
            fprintf(terminal->out, "%s%s", separator, patterns_name(pattern));
            separator = ", ";
        }
    fprintf(terminal->out, "; id %s%s\n", site->id, terminal->plain);
    if (site->object->context)
        terminal_stack(terminal, "allocated at", site->object->context);
}

static void write_finding(const struct terminal *terminal, const struct memory_site *site,
                          size_t rank)
{
    const struct claim *claim = &site->shown->claim;
    fprintf(terminal->out, "%s#%-2zu %s%9s%s  %s%-10s%s %s%s\n",
            terminal->summary && rank > 1 ? "" : "\n", rank, terminal->bold,
            phrase_size(site->savable_bytes).text, terminal->plain, terminal->accent,
            patterns_name(claim->pattern), terminal->plain, terminal_place(site->object).text,
            claim->contents->estimated ? " (estimated)" : "");
    write_evidence(terminal, site);
    text_processes_spread(terminal, site);
    terminal_advice(terminal, site->advice.change);
    if (!terminal->summary)
        write_details(terminal, site);
}

void text_memory_untouched(const struct terminal *terminal)
{
    const struct memory_findings *memory = terminal->report->memory;
    if (memory->untouched_bytes)
        fprintf(terminal->out, "%sReserved but never touched (no RAM): up to %s at a time, at %s\n",
                terminal->summary ? "" : "\n", phrase_size(memory->untouched_bytes).text,
                phrase_plural(memory->untouched.count, "site").text);
    size_t shown = terminal_shown(terminal, memory->untouched.count, 0, REPORT_UNTOUCHED);
    for (size_t i = 0; i < shown; i++)
        fprintf(terminal->out, "    %9s  %s\n",
                phrase_size(memory->untouched.items[i]->untouched_bytes).text,
                terminal_place(memory->untouched.items[i]->object).text);
    if (memory->unreadable_bytes)
        fprintf(terminal->out, "Skipped as unreadable (guard pages, say): %s\n",
                phrase_size(memory->unreadable_bytes).text);
}

void text_memory(const struct terminal *terminal)
{
    const struct memory_findings *memory = terminal->report->memory;
    size_t count = memory->findings.count;
    size_t shown = terminal_shown(terminal, count, SUMMARY_FINDINGS, REPORT_FINDINGS);
    for (size_t i = 0; i < shown; i++)
        write_finding(terminal, memory->findings.items[i], i + 1);
    if (terminal->summary && shown < count)
        fprintf(terminal->out, "%s... and %s more%s\n", terminal->dim,
                phrase_count(count - shown).text, terminal->plain);
    else if (!terminal->summary && (shown < count || memory->hidden_findings))
        fprintf(terminal->out, "\n%s%s more not shown; 'redspy report --all' shows every one%s\n",
                terminal->dim, phrase_count(count - shown + memory->hidden_findings).text,
                terminal->plain);
}

void text_memory_array_advice(const struct terminal *terminal, const struct array_call *call,
                              bool one_of_many)
{
    struct pool *pool = &terminal->report->model->pool;
    struct claim claim;
    struct memory_advice advice;
    if (memory_advise_array(pool, call, &claim, &advice))
        terminal_advice(terminal, pool_format(pool, "%s%s, could save %s: %s; %s",
                                              one_of_many ? "in the call shown: " : "",
                                              patterns_name(claim.pattern),
                                              phrase_size(claim.savable_bytes).text,
                                              advice.evidence, advice.change));
}
