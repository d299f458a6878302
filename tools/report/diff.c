#include "report/diff.h"

#include "findings/account.h"
#include "report/json_memory.h"
#include "report/json_run.h"
#include "report/json_work.h"
#include "report/terminal.h"
#include "report/text_work.h"

enum { SHOWN_GROWTH = 10 };

static struct phrase signed_size(int64_t bytes)
{
    uint64_t magnitude = bytes < 0 ? -(uint64_t)bytes : (uint64_t)bytes;
    return phrase_format("%s%s", bytes < 0 ? "-" : "+", phrase_size(magnitude).text);
}

static void write_figure(const struct terminal *terminal, const char *label, uint64_t before,
                         uint64_t after)
{
    if (before == MODEL_UNKNOWN || after == MODEL_UNKNOWN) {
        fprintf(terminal->out, "%-10s  not recorded in both runs\n", label);
        return;
    }
    int64_t change = (int64_t)(after - before);
    fprintf(terminal->out, "%-10s  %s -> %s  %s%s%s", label, phrase_size(before).text,
            phrase_size(after).text, terminal->bold,
            change ? signed_size(change).text : "no change", terminal->plain);
    if (change && before)
        fprintf(terminal->out, " (%+.1f%%)", 100 * (double)change / (double)before);
    fputc('\n', terminal->out);
}

static uint64_t peak_of(const struct report *report)
{
    return report->peak_rss_bytes ? report->peak_rss_bytes : MODEL_UNKNOWN;
}

static const char *pattern_of(const struct memory_site *site)
{
    return patterns_name(site->shown->claim.pattern);
}

static void write_change(const struct terminal *terminal, const struct change *change)
{
    const struct memory_site *site = change->latest, *before = change->before;
    bool worse = change->kind == CHANGE_NEW || change->kind == CHANGE_GROWN;
    fprintf(terminal->out, "%s%-9s%s %s%11s%s  %s%-10s%s %s\n    ", worse ? terminal->warning : "",
            change_names[change->kind], terminal->plain, terminal->bold,
            change->kind == CHANGE_SAME ? "" : signed_size(change->savable_bytes).text,
            terminal->plain, terminal->accent, pattern_of(site), terminal->plain,
            terminal_title(site->object).text);
    if (before && change->after)
        fprintf(terminal->out, "%s -> %s; ", phrase_size(before->savable_bytes).text,
                phrase_size(site->savable_bytes).text);
    if (before && pattern_of(before) != pattern_of(site))
        fprintf(terminal->out, "was %s; ", pattern_of(before));
    fprintf(terminal->out, "%s%s; %sid %s%s\n", phrase_safe(site->advice.evidence).text,
            site->shown->claim.contents->estimated ? " (estimated)" : "", terminal->dim, site->id,
            terminal->plain);
    if (worse)
        terminal_advice(terminal, site->advice.change);
}

static struct phrase name_of(const struct growth *growth)
{
    return growth->object ? terminal_title(growth->object) : phrase_safe(growth->type);
}

static void write_growth(const struct terminal *terminal, const growth_list *list, bool by_type)
{
    size_t shown = 0;
    LIST_EACH (growth, *list) {
        if (!growth->type == by_type ||
            (!terminal->report->options.all && (growth->is_noise || shown == SHOWN_GROWTH)))
            continue;
        if (!shown++)
            fprintf(terminal->out, "\n%sWhat grew, by %s%s\n", terminal->bold,
                    by_type ? "type" : "site", terminal->plain);
        fprintf(terminal->out, "%12s  %s  %s(%s -> %s%s)%s\n",
                signed_size((int64_t)(growth->new_bytes - growth->old_bytes)).text,
                name_of(growth).text, terminal->dim, phrase_size(growth->old_bytes).text,
                phrase_size(growth->new_bytes).text, growth->estimated ? ", estimated" : "",
                terminal->plain);
    }
}

static bool is_of_snapshot(const struct report *report)
{
    return report->accounts->largest && report->accounts->largest->process->subject;
}

void diff_write_text(FILE *out, const struct changes *changes)
{
    const struct report *before = changes->before, *after = changes->after;
    struct terminal terminal = terminal_open(out, after, false);
    write_figure(&terminal, is_of_snapshot(before) && is_of_snapshot(after) ? "RSS" : "Peak RSS",
                 peak_of(before), peak_of(after));
    write_figure(&terminal, "Could save", memory_headline_bytes(before->memory),
                 memory_headline_bytes(after->memory));
    if (!is_of_snapshot(after) && (before->verdict->peak_savable_bytes != MODEL_UNKNOWN ||
                                   after->verdict->peak_savable_bytes != MODEL_UNKNOWN))
        write_figure(&terminal, "  at peak", before->verdict->peak_savable_bytes,
                     after->verdict->peak_savable_bytes);
    fputs("Findings   ", out);
    for (enum change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        fprintf(out, " %zu %s%c", changes->counts[kind], change_names[kind],
                kind + 1 < CHANGE_KINDS ? ',' : '\n');
    fprintf(out, "Now         %s\n", phrase_safe(after->verdict->headline).text);
    LIST_EACH (caveat, changes->caveats)
        terminal_note(&terminal, *caveat);
    write_growth(&terminal, &changes->growth, false);
    write_growth(&terminal, &changes->growth, true);
    LIST_EACH (change, changes->list)
        if (change->kind != CHANGE_SAME || after->options.all) {
            fputc('\n', out);
            write_change(&terminal, change);
        }
    text_work_changes(&terminal, before);
}

static json_t *json_of_figure(uint64_t before, uint64_t after)
{
    bool known = before != MODEL_UNKNOWN && after != MODEL_UNKNOWN;
    return json_pack("{so so so}", "old", json_of_count(before), "new", json_of_count(after),
                     "change", known ? json_integer((json_int_t)(after - before)) : json_null());
}

static json_t *json_of_side(struct json_document *document, const struct memory_site *site)
{
    return site ? json_memory_finding(document, site) : json_null();
}

static json_t *json_of_growth(const growth_list *list)
{
    json_t *json = json_array();
    LIST_EACH (growth, *list)
        json_array_append_new(json, json_pack("{ss so ss so so sb}", "id", growth->id, "name",
                                              json_of_text(growth->type ? growth->type
                                                           : memory_site_name(growth->object)
                                                               ? memory_site_name(growth->object)
                                                               : name_of(growth).text),
                                              "by", growth->type ? "type" : "site", "old_bytes",
                                              json_of_count(growth->old_bytes), "new_bytes",
                                              json_of_count(growth->new_bytes), "estimated",
                                              growth->estimated));
    return json;
}

void diff_write_json(FILE *out, const struct changes *changes)
{
    const struct report *before = changes->before, *after = changes->after;
    struct json_document document = {.report = after};
    json_t *findings = json_array(), *notes = json_array();
    LIST_EACH (change, changes->list)
        json_array_append_new(findings, json_pack("{ss ss sI so so}", "id", change->latest->id,
                                                  "status", change_names[change->kind],
                                                  "change_bytes", (json_int_t)change->savable_bytes,
                                                  "old", json_of_side(&document, change->before),
                                                  "new", json_of_side(&document, change->after)));
    LIST_EACH (caveat, changes->caveats)
        json_array_append_new(notes, json_of_text(*caveat));
    json_t *json = json_pack(
        "{si so so so so}", "schema", 1, "peak_rss_bytes",
        json_of_figure(peak_of(before), peak_of(after)), "savable_bytes",
        json_of_figure(memory_headline_bytes(before->memory), memory_headline_bytes(after->memory)),
        "findings", findings, "notes", notes);
    json_object_set_new(
        json, "peak_savable_bytes",
        json_of_figure(before->verdict->peak_savable_bytes, after->verdict->peak_savable_bytes));
    json_object_set_new(json, "growth", json_of_growth(&changes->growth));
    json_object_set_new(json, "verdict",
                        json_pack("{so so}", "old", json_run_verdict(before->verdict), "new",
                                  json_run_verdict(after->verdict)));
    json_object_set_new(json, "work", json_work_changes(&document, before));
    json_dumpf(json, out, JSON_COMPACT);
    fputc('\n', out);
    json_decref(json);
    json_document_release(&document);
}
