#include "report/sarif.h"

#include <string.h>

#include "findings/probe_ids.h"
#include "findings/replicas.h"
#include "findings/verdict.h"
#include "findings/work.h"
#include "report/json_values.h"
#include "report/sarif_result.h"

/* A division with a smaller share of the executions is not worth a reviewer's time. */
enum { DIVISION_PARTS = 100 };

struct rule {
    const char *id, *summary, *page;
};

struct writer {
    const struct report *report;
    struct pool *pool;
    struct checkout checkout;
    json_t *rules, *results; /* the rules are by ID, until they are written */
};

static void add_result(struct writer *writer, struct rule rule, struct sarif_result result)
{
    if (!json_object_get(writer->rules, rule.id))
        json_object_set_new(writer->rules, rule.id,
                            json_pack("{ss s{ss} s{ss+} s{ss++} s{s[s]}}", "id", rule.id,
                                      "shortDescription", "text", rule.summary, "fullDescription",
                                      "text", rule.summary, ", for the input that was run.", "help",
                                      "text", "See ", rule.page, " in the manual.", "properties",
                                      "tags", "performance"));
    result.rule = rule.id;
    json_array_append_new(writer->results,
                          sarif_result_json(&writer->checkout, writer->report, &result));
}

static void add_finding(struct writer *writer, const struct memory_site *site)
{
    const struct claim *claim = &site->shown->claim;
    const struct pattern_rules *pattern = pattern_table[claim->pattern];
    const char *name = memory_site_name(site->object);
    const char *text = pool_format(
        writer->pool, "Could save %s%s%s%s: %s, %s%s. To fix: %s.",
        phrase_size(site->savable_bytes).text, claim->contents->estimated ? " (estimated)" : "",
        name ? " of " : "", name ? name : "", site->advice.shape, site->advice.evidence,
        site->shown->fading ? ", but not in the end" : "", site->advice.change);
    add_result(writer, (struct rule){pattern->name, pattern->summary, "redspy-patterns(7)"},
               (struct sarif_result){
                   .id = site->id,
                   .text = text,
                   .is_note = site->minor || claim->lossy || site->shown->fading,
                   .object = site->object,
                   .other = site->original,
                   .other_text = "The original",
                   .properties =
                       json_pack("{so so sb}", "savable_bytes", json_of_count(site->savable_bytes),
                                 "resident_bytes", json_of_count(claim->total.resident_bytes),
                                 "estimated", claim->contents->estimated)});
}

static void add_replicas(struct writer *writer, const struct replica_site *replicas)
{
    add_result(
        writer, (struct rule){"identical", "Several processes hold the same block", "redspy(1)"},
        (struct sarif_result){
            .id = replicas->site->id,
            .text = pool_format(writer->pool,
                                "Sharing between processes could save %s on one host. To fix: %s.",
                                phrase_size(replicas->savable_bytes).text, replicas->advice),
            .object = replicas->site->object,
            .other = replicas->original ? replicas->original->object : NULL,
            .other_text = "The original",
            .properties =
                json_pack("{so}", "savable_bytes", json_of_count(replicas->savable_bytes))});
}

static void add_work(struct writer *writer, const struct work_finding *finding)
{
    static const char *const summaries[WASTES] = {
        [SILENT_STORE] = "A store writes what was there already",
        [DEAD_STORE] = "What is stored is overwritten or freed unread",
        [REDUNDANT_LOAD] = "A load gets what it got before",
        [REPEATED_CALL] = "A call computes what an earlier one did",
    };
    const struct work_site *site = &finding->site;
    add_result(
        writer, (struct rule){work_kinds[site->kind], summaries[site->kind], "redspy-work(7)"},
        (struct sarif_result){
            .id = finding->id,
            .text = pool_format(
                writer->pool, "Wastes up to %s of CPU time (estimated): %s. To fix: %s.",
                phrase_percent(finding->time_share).text, finding->evidence, finding->advice),
            .is_note = finding->minor,
            .object = &(struct object){.context = site->context},
            .other = site->other ? &(struct object){.context = site->other} : NULL,
            .other_text = "The other half of the pair",
            .properties = json_pack("{so so sb}", "time_share", json_of_number(finding->time_share),
                                    "cpu_ms", json_of_number(finding->cpu_ms), "estimated", true)});
}

static void add_instruction(struct writer *writer, struct rule rule,
                            const struct probe_count *count, enum probe_kind kind, const char *text,
                            bool is_note)
{
    if (!count->context)
        return;
    add_result(
        writer, rule,
        (struct sarif_result){
            .id = probe_ids_of(writer->pool, writer->report->probes, kind, count),
            .text = pool_format(writer->pool, "Ran %s%s. %s", count->exact ? "" : "at least ",
                                phrase_plural(count->executions, "time").text, text),
            .is_note = is_note,
            .object = &(struct object){.context = count->context},
            .properties = json_pack("{so sb}", "executions", json_of_count(count->executions),
                                    "exact", count->exact)});
}

static void add_divisions(struct writer *writer, const struct probe_findings *probes)
{
    static const struct rule rule = {"division", "A division may be worth replacing",
                                     "redspy-probes(7)"};
    LIST_EACH (finding, probes->divisions) {
        const struct probe_count *count = &(*finding)->division.count;
        bool is_minor = count->executions < probes->coverage[PROBE_DIV].executions / DIVISION_PARTS;
        if ((*finding)->advice && (!is_minor || writer->report->options.all))
            add_instruction(writer, rule, count, PROBE_DIV, (*finding)->advice, is_minor);
    }
}

static void add_fences(struct writer *writer, const struct probe_findings *probes)
{
    static const struct rule rule = {"fence", "A fence orders nothing", "redspy-probes(7)"};
    LIST_EACH (each, probes->fences) {
        const struct fence_finding *finding = *each;
        if (finding->flagged)
            add_instruction(writer, rule, &finding->fence.count, PROBE_FENCE,
                            pool_format(writer->pool, "It is %s. %s %s",
                                        probes_verdicts[finding->fence.verdict], finding->evidence,
                                        finding->advice ? finding->advice : ""),
                            finding->fence.verdict != VERDICT_REDUNDANT || finding->twin_needed);
    }
}

/* A run that was cut short is no success, lest its missing results be taken for fixed. */
static json_t *json_of_invocation(struct pool *pool, const struct verdict *verdict)
{
    json_t *notifications = json_array();
    bool succeeded = true;
    LIST_EACH (caveat, verdict->caveats) {
        json_array_append_new(notifications,
                              json_pack("{s{ss} ss so}", "descriptor", "id", caveat->code, "level",
                                        caveat->weight == CAVEAT_REMARK ? "note" : "warning",
                                        "message", sarif_result_message(pool, caveat->text)));
        succeeded &= strcmp(caveat->code, "incomplete") != 0;
    }
    return json_pack("{sb so}", "executionSuccessful", succeeded, "toolExecutionNotifications",
                     notifications);
}

static json_t *json_of_run(struct writer *writer)
{
    const struct verdict *verdict = writer->report->verdict;
    json_t *rules = json_array();
    for (void *at = json_object_iter(writer->rules); at;
         at = json_object_iter_next(writer->rules, at))
        json_array_append(rules, json_object_iter_value(at));
    return json_pack("{s{s{ss ss so}} s[o] s{so} sO s{so so sb}}", "tool", "driver", "name",
                     "redspy", "semanticVersion", REDSPY_VERSION, "rules", rules, "invocations",
                     json_of_invocation(writer->pool, verdict), "originalUriBaseIds", SARIF_ROOT,
                     sarif_result_file_uri(writer->pool, writer->checkout.root), "results",
                     writer->results, "properties", "headline", json_of_text(verdict->headline),
                     "peak_savable_bytes", json_of_count(verdict->peak_savable_bytes), "conclusive",
                     verdict->conclusive);
}

void sarif_write(FILE *out, const struct report *report)
{
    struct pool pool = {0};
    struct writer writer = {report, &pool, checkout_open(&pool), json_object(), json_array()};
    LIST_EACH (site, report->memory->findings)
        add_finding(&writer, *site);
    LIST_EACH (replicas, report->replicas->sites)
        add_replicas(&writer, *replicas);
    LIST_EACH (finding, report->work->shown)
        add_work(&writer, *finding);
    add_divisions(&writer, report->probes);
    add_fences(&writer, report->probes);
    json_t *log = json_pack("{ss ss s[o]}", "$schema",
                            "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                            "sarif-schema-2.1.0.json",
                            "version", "2.1.0", "runs", json_of_run(&writer));
    json_dumpf(log, out, JSON_COMPACT);
    fputc('\n', out);
    json_decref(log);
    json_decref(writer.rules);
    json_decref(writer.results);
    pool_release(&pool);
}
