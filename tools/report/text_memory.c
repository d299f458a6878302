#include "report/text_memory.h"

#include <inttypes.h>
#include <string.h>

#include "findings/account.h"
#include "findings/course.h"
#include "findings/patterns/claim.h"
#include "profile/python.h"
#include "report/text_processes.h"

enum { SUMMARY_FINDINGS = 4, REPORT_FINDINGS = 40, REPORT_UNTOUCHED = 5 };
enum { SOURCE_WIDTH = 88, SHOWN_VALUES = 4 };

void text_memory_coverage(const struct terminal *terminal)
{
    const struct memory_findings *memory = terminal->report->memory;
    if (memory->leader)
        fprintf(terminal->out, ", %.0f%% inspected in %s",
                100 * account_inspected_share(terminal->report),
                phrase_plural(account_leading_process(terminal->report)->scan->snapshots.count,
                              "snapshot")
                    .text);
}

static void write_evidence(const struct terminal *terminal, const struct memory_site *site)
{
    struct phrase course = course_in_words(site->shown);
    fprintf(terminal->out, "    %s, %s%s%s\n", phrase_cut(site->advice.shape, 100).text,
            phrase_safe(site->advice.evidence).text, *course.text ? ", " : "", course.text);
    if (site->original)
        fprintf(terminal->out, "    a copy of %s\n", terminal_title(site->original).text);
}

static void write_source(const struct terminal *terminal, const struct memory_site *site)
{
    const struct object *object = site->object;
    if (!site->source)
        return;
    char *text = pool_copy(&terminal->report->model->pool, site->source);
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    fprintf(terminal->out, "    %s%u |%s %s\n", terminal->dim,
            object->variable ? object->variable->line : object->context->own->line, terminal->plain,
            phrase_cut(text, SOURCE_WIDTH).text);
}

/* The evidence names a lone value. */
static void write_values(const struct terminal *terminal, const struct claim *claim)
{
    common_value_list values = memory_advice_common_values(&terminal->report->model->pool, claim);
    const struct python_data *data = claim->contents->object.python;
    bool is_guessed = data && data->form == PYTHON_OBJECTS; /* the values tell which line it is */
    if (values.count < 2 || (terminal->summary && values.items[0].share < 0.05 && !is_guessed))
        return;
    fputs("    most repeated:", terminal->out);
    for (size_t i = 0; i < values.count && i < SHOWN_VALUES; i++)
        fprintf(terminal->out, "%s %s (%s)", i ? "," : "",
                memory_advice_value(claim, &values.items[i]).text,
                phrase_percent(values.items[i].share).text);
    fputc('\n', terminal->out);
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
            patterns_name(claim->pattern), terminal->plain, terminal_title(site->object).text,
            claim->contents->estimated ? " (estimated)" : "");
    write_evidence(terminal, site);
    if (!terminal->summary || rank == 1)
        write_values(terminal, claim);
    text_processes_spread(terminal, site);
    write_source(terminal, site);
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
                terminal_title(memory->untouched.items[i]->object).text);
    if (memory->unreadable_bytes)
        fprintf(terminal->out, "Skipped as unreadable (guard pages, say): %s\n",
                phrase_size(memory->unreadable_bytes).text);
}

void text_memory(const struct terminal *terminal)
{
    const struct memory_findings *memory = terminal->report->memory;
    size_t count = memory->findings.count;
    size_t room = terminal->report->accounts->largest ? SUMMARY_FINDINGS - 1 : SUMMARY_FINDINGS;
    size_t shown = terminal_shown(terminal, count, room, REPORT_FINDINGS);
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
