#include "report/json_probes.h"

#include "findings/probes.h"
#include "report/json_values.h"

static json_t *json_of_probe(struct json_document *document, const probed_processes *processes,
                             const struct probe_count *count)
{
    json_t *indexes = json_array();
    LIST_EACH (process, *processes)
        json_array_append_new(indexes, json_of_count((*process)->index));
    return json_pack("{so so so sb}", "processes", indexes, "context",
                     json_of_context(document, count->context), "executions",
                     json_of_count(count->executions), "exact", count->exact);
}

static json_t *json_of_division(struct json_document *document,
                                const struct division_finding *finding)
{
    const struct division *division = &finding->division;
    json_t *json = json_of_probe(document, &finding->processes, &division->count),
           *divisors = json_array();
    LIST_EACH (divisor, division->divisors)
        json_array_append_new(divisors, json_pack("{ss so}", "value",
                                                  probes_divisor_text(division, divisor->bits).text,
                                                  "count", json_of_count(divisor->count)));
    json_object_set_new(json, "bits", json_of_count(division->bits));
    json_object_set_new(json, "signed", json_boolean(division->is_signed));
    json_object_set_new(json, "power_of_two", json_of_count(division->power_of_two));
    json_object_set_new(json, "divisors", divisors);
    json_object_set_new(json, "divisors_exact", json_boolean(finding->divisors_exact));
    json_object_set_new(json, "advice", json_of_text(finding->advice));
    return json;
}

void json_probes_add_divisions(json_t *list, struct json_document *document)
{
    LIST_EACH (finding, document->report->probes->divisions)
        json_array_append_new(list, json_of_division(document, *finding));
}

static json_t *json_of_fence(struct json_document *document, const struct fence_finding *finding)
{
    const struct fence *fence = &finding->fence;
    json_t *json = json_of_probe(document, &finding->processes, &fence->count);
    json_object_set_new(json, "instruction", json_string(probes_instructions[fence->instruction]));
    json_object_set_new(json, "verdict", json_string(probes_verdicts[fence->verdict]));
    json_object_set_new(json, "reason", json_of_text(probes_reasons[fence->reason]));
    json_object_set_new(json, "samples", json_of_count(fence->samples));
    json_object_set_new(json, "evidence", json_of_text(finding->evidence));
    json_object_set_new(json, "advice", json_of_text(finding->advice));
    return json;
}

void json_probes_add_fences(json_t *list, struct json_document *document)
{
    LIST_EACH (finding, document->report->probes->fences)
        json_array_append_new(list, json_of_fence(document, *finding));
}

static void add_coverage(json_t *list, const char *probe, const struct probe_coverage *coverage)
{
    if (coverage->sites.searched)
        json_array_append_new(
            list,
            json_pack("{ss so so so so}", "probe", probe, "found", json_of_count(coverage->found),
                      "jump", json_of_count(coverage->sites.placed[PLACED_JUMP]), "trapped",
                      json_of_count(coverage->sites.placed[PLACED_BREAKPOINT]), "skipped",
                      json_of_count(coverage->skipped)));
}

void json_probes_add_sites(json_t *list, struct json_document *document)
{
    for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
        add_coverage(list, probes_names[kind], &document->report->probes->coverage[kind]);
}
