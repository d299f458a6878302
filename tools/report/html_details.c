#include "report/html_details.h"

#include "findings/course.h"
#include "findings/datacentric.h"
#include "findings/memory.h"
#include "findings/patterns/claim.h"
#include "findings/probes.h"
#include "findings/trends.h"
#include "findings/work.h"
#include "report/json_values.h"
#include "symbols/names.h"

enum { TREND_POINTS = 120 };

/* Longer trends are thinned evenly, and keep both ends. */
static size_t trend_length(size_t count)
{
    return count < TREND_POINTS ? count : TREND_POINTS;
}

static size_t trend_index(size_t point, size_t count)
{
    return count <= TREND_POINTS ? point : point * (count - 1) / (TREND_POINTS - 1);
}

static void add_value(json_t *list, struct phrase value, double share)
{
    json_array_append_new(
        list, json_pack("{ss so}", "value", value.text, "share", json_of_number(share)));
}

static json_t *json_of_top_values(const struct claim *claim)
{
    struct pool pool = {0};
    common_value_list values = memory_advice_common_values(&pool, claim);
    json_t *list = json_array();
    LIST_EACH (value, values)
        add_value(list, memory_advice_value(claim, value), value->share);
    pool_release(&pool);
    return list;
}

static json_t *json_of_history(const struct history *history)
{
    json_t *list = json_array();
    for (size_t i = 0; i < trend_length(history->trend.count); i++) {
        const struct trend_point *point =
            &history->trend.items[trend_index(i, history->trend.count)];
        json_array_append_new(list, json_pack("[ooo]", json_of_number(point->time_ms),
                                              json_of_count(point->resident_bytes),
                                              json_of_count(point->savable_bytes)));
    }
    return list;
}

static void add_to_finding(json_t *json, const struct memory_site *site)
{
    const struct claim *claim = &site->shown->claim;
    json_t *map = json_array();
    for (size_t i = 0; i < claim->contents->map_cells; i++)
        json_array_append_new(map, claim->contents->map[i] == SCAN_MAP_UNREAD
                                       ? json_null()
                                       : json_integer(claim->contents->map[i]));
    static const char *const unused[] = {"values", "element", "source"};
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        json_object_del(json, unused[i]);
    json_object_set_new(json, "shape", json_of_text(site->advice.shape));
    json_object_set_new(json, "course", json_of_text(course_in_words(site->shown).text));
    json_object_set_new(json, "map", map);
    json_object_set_new(json, "top", json_of_top_values(claim));
    json_object_set_new(json, "trend", json_of_history(site->shown));
}

static void add_to_array(json_t *json, const struct array_trend *trend)
{
    const struct array_call *call = trend->shown;
    json_t *map = json_array(), *top = json_array(), *points = json_array();
    for (size_t i = 0; i < call->map_cells; i++)
        json_array_append_new(map, json_integer(call->map[i]));
    LIST_EACH (group, call->groups)
        add_value(top, arrays_short_value(group->bits, call->type_size, call->values),
                  (double)group->count / (double)call->elements);
    for (size_t i = 0; i < trend_length(trend->calls.count); i++) {
        size_t index = trend_index(i, trend->calls.count);
        json_array_append_new(points, json_pack("[of]", json_of_count(index + 1),
                                                trend->calls.items[index]->redundancy));
    }
    json_object_set_new(json, "map", map);
    json_object_set_new(json, "top", top);
    json_object_set_new(json, "trend", points);
    json_object_set_new(json, "least", json_of_number(trend->least));
    json_object_set_new(json, "most", json_of_number(trend->most));
    struct pool pool = {0};
    struct claim claim;
    struct memory_advice advice;
    bool holds = memory_advise_array(&pool, call, &claim, &advice);
    json_object_set_new(json, "evidence", json_of_text(holds ? advice.evidence : NULL));
    pool_release(&pool);
    json_object_set_new(json, "calls", json_of_count(trend->calls.count));
    json_object_set_new(json, "process_count", json_of_count(trend->processes));
}

static json_t *json_of_trends(const json_t *calls, const struct report *report)
{
    struct pool pool = {0};
    struct table by_call = {0};
    size_t index = 0;
    LIST_EACH (process, report->model->processes)
        LIST_EACH (call, (*process)->arrays)
            *table_slot(&pool, &by_call, call, sizeof(void *)) = json_array_get(calls, index++);
    json_t *list = json_array();
    LIST_EACH (trend, report->arrays->trends) {
        json_t *shown = table_find(&by_call, &(*trend)->shown, sizeof(void *));
        add_to_array(shown, *trend);
        json_array_append(list, shown);
    }
    pool_release(&pool);
    return list;
}

static json_t *json_of_totals(const struct report *report)
{
    const struct memory_findings *memory = report->memory;
    const struct probe_findings *probes = report->probes;
    const struct {
        const char *name;
        uint64_t count;
    } counts[] = {
        {"untouched_bytes", memory->untouched_bytes},
        {"unreadable_bytes", memory->unreadable_bytes},
        {"hidden_findings", memory->hidden_findings},
        {"divisions", probes->coverage[PROBE_DIV].executions},
        {"power_of_two", probes->power_of_two},
        {"fences", probes->coverage[PROBE_FENCE].executions},
        {"flagged_fences", probes->flagged_executions},
    };
    json_t *json = json_pack("{sb sb}", "divisions_exact", probes->coverage[PROBE_DIV].exact,
                             "fences_exact", probes->coverage[PROBE_FENCE].exact);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_object_set_new(json, counts[i].name, json_of_count(counts[i].count));
    return json;
}

static void add_to_coverage(json_t *list, const struct probe_findings *probes)
{
    size_t index = 0;
    for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++) {
        const struct site_counts *sites = &probes->coverage[kind].sites;
        if (!sites->searched)
            continue;
        json_t *reasons = json_array();
        for (enum placement placement = 0; placement < PLACEMENTS; placement++)
            if (sites->placed[placement] && probes_skip_reasons[placement])
                json_array_append_new(reasons,
                                      json_pack("[os]", json_of_count(sites->placed[placement]),
                                                probes_skip_reasons[placement]));
        json_object_set_new(json_array_get(list, index++), "reasons", reasons);
    }
}

static json_t *json_of_data_objects(const struct report *report)
{
    struct json_document document = {.report = report, .indexes_contexts = true};
    json_t *list = json_array();
    for (enum object_kind kind = 0; kind <= OBJECT_UNKNOWN; kind++) {
        const struct data_branch *branch = &report->data->branches[kind];
        json_t *sites = json_array();
        LIST_EACH (site, branch->sites)
            json_array_append_new(sites, json_pack("{so so so}", "object",
                                                   json_of_object(&document, (*site)->object),
                                                   "name", json_of_text((*site)->name), "bytes",
                                                   json_of_count((*site)->bytes)));
        json_array_append_new(
            list, json_pack("{ss so so}", "name", names_of_kind(kind, report->options.raw_names),
                            "bytes", json_of_count(branch->bytes), "sites", sites));
    }
    json_document_release(&document);
    return list;
}

void html_details_add(json_t *json, const struct report *report)
{
    json_t *findings = json_object_get(json, "findings");
    for (size_t i = 0; i < report->memory->findings.count; i++)
        add_to_finding(json_array_get(findings, i), report->memory->findings.items[i]);
    json_object_set_new(json, "arrays", json_of_trends(json_object_get(json, "arrays"), report));
    add_to_coverage(json_object_get(json, "probe_sites"), report->probes);
    for (size_t i = 0; i < report->work->shown.count; i++)
        json_object_set_new(
            json_array_get(json_object_get(json, "work"), i), "earlier_label",
            json_string(work_other_places[report->work->shown.items[i]->site.kind]));
    json_object_set_new(json, "data_objects", json_of_data_objects(report));
    json_object_set_new(json, "totals", json_of_totals(report));
    json_object_set_new(json, "version", json_string(REDSPY_VERSION));
}
