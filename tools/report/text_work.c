#include "report/text_work.h"

#include "findings/work_changes.h"

enum { SUMMARY_FINDINGS = 3, REPORT_FINDINGS = 20, SOURCE_WIDTH = 100 };

static void write_data(const struct terminal *terminal, const struct work_finding *finding)
{
    const struct object *object = &finding->site.object;
    if (object->kind == OBJECT_UNKNOWN)
        return;
    struct phrase place = phrase_format(" from %s", terminal_place(object).text);
    bool is_named = finding->data && !object->variable;
    fprintf(terminal->out, "    data: %s%s%s%s\n", is_named ? phrase_safe(finding->data).text : "",
            is_named ? ", a " : "", terminal_object(object).text,
            object->context ? place.text : "");
}

static void write_finding(const struct terminal *terminal, const struct work_finding *finding)
{
    const struct work_site *site = &finding->site;
    FILE *out = terminal->out;
    fprintf(out, "%s  %s%s%s: %sup to %s of CPU time%s\n", terminal->summary ? "" : "\n",
            terminal->accent, work_kinds[site->kind], terminal->plain, terminal->bold,
            phrase_percent(finding->time_share).text, terminal->plain);
    terminal_stack(terminal, "at", site->context);
    if (finding->source)
        fprintf(out, "    %s%u |%s  %s\n", terminal->dim, site->context->own->line, terminal->plain,
                phrase_cut(finding->source, SOURCE_WIDTH).text);
    fprintf(out, "    %s\n", phrase_safe(finding->evidence).text);
    if (site->other && (site->other->location != site->context->location || !terminal->summary))
        fprintf(out, "    %s %s\n", work_other_places[site->kind],
                terminal_frame(site->other->own).text);
    write_data(terminal, finding);
    terminal_advice(terminal, finding->advice);
}

void text_work(const struct terminal *terminal)
{
    const struct work_findings *work = terminal->report->work;
    if (!work->sampled)
        return;
    size_t shown = terminal_shown(terminal, work->shown.count, SUMMARY_FINDINGS, REPORT_FINDINGS);
    terminal_heading(terminal, "Wasted work: %s%s", work->headline,
                     shown < work->shown.count ? phrase_format("; %zu shown", shown).text : "");
    for (size_t i = 0; i < shown; i++)
        write_finding(terminal, work->shown.items[i]);
}

static struct phrase wasted(const struct work_finding *finding)
{
    return finding ? phrase_format("%.0f ms", finding->cpu_ms) : phrase_safe("none");
}

void text_work_changes(const struct terminal *terminal, const struct report *before)
{
    const struct report *after = terminal->report;
    if (!before->work->sampled && !after->work->sampled)
        return;
    if (!work_changes_are_known(before->work, after->work)) {
        terminal_heading(terminal, "Wasted work: not sampled enough in both runs");
        return;
    }
    terminal_heading(terminal, "Wasted work, estimated: CPU time %.0f ms -> %.0f ms",
                     before->work->cpu_ms, after->work->cpu_ms);
    work_change_list changes = work_changes_between(&after->model->pool, before->work, after->work);
    LIST_EACH (change, changes)
        fprintf(terminal->out, "%-9s %s%-14s%s %s -> %s  %s\n", change_names[change->kind],
                terminal->accent, work_kinds[change->latest->site.kind], terminal->plain,
                wasted(change->before).text, wasted(change->after).text,
                terminal_frame(change->latest->site.context->own).text);
}
