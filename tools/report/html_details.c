#include "report/html_details.h"

#include "findings/account.h"
#include "findings/patterns/claim.h"
#include "findings/probes.h"
#include "findings/trends.h"
#include "report/json_values.h"

enum { TREND_POINTS = 120, ACCOUNT_SITES = 20, ACCOUNT_LEAST_PART = 200 };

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
    json_object_set_new(json, "shape", json_of_text(site->advice.shape));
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
        {"leader", memory->leader ? memory->leader->index : MODEL_UNKNOWN},
        {"savable_bytes", memory->savable_bytes},
        {"peak_rss_bytes", report->peak_rss_bytes},
        {"hidden_findings", memory->hidden_findings},
        {"divisions", probes->coverage[PROBE_DIV].executions},
        {"power_of_two", probes->power_of_two},
        {"fences", probes->coverage[PROBE_FENCE].executions},
        {"flagged_fences", probes->flagged_executions},
    };
    json_t *json =
        json_pack("{so sb sb}", "inspected_share", json_of_number(account_inspected_share(report)),
                  "divisions_exact", probes->coverage[PROBE_DIV].exact, "fences_exact",
                  probes->coverage[PROBE_FENCE].exact);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_object_set_new(json, counts[i].name, json_of_count(counts[i].count));
    return json;
}

static json_t *json_of_account(const struct report *report)
{
    const struct account *account = report->accounts->largest;
    if (!account)
        return json_null();
    struct json_document document = {.report = report, .indexes_contexts = true};
    account_row_list rows =
        account_rows(&document.pool, report, account, ACCOUNT_SITES,
                     report->options.all ? 0 : account->snapshot->rss_bytes / ACCOUNT_LEAST_PART);
    json_t *list = json_array();
    LIST_EACH (row, rows)
        json_array_append_new(
            list,
            json_pack("{so so ss? ss?}", "bytes", json_of_count(row->bytes), "object",
                      row->entry ? json_of_object(&document, row->entry->object) : json_null(),
                      "label", row->label, "status", row->status));
    json_document_release(&document);
    return json_pack("{so so sb so}", "process", json_of_count(account->process->index), "snapshot",
                     json_of_count(account->snapshot->index), "at_peak", !report->options.snapshot,
                     "rows", list);
}

void html_details_add(json_t *json, const struct report *report)
{
    json_t *findings = json_object_get(json, "findings");
    for (size_t i = 0; i < report->memory->findings.count; i++)
        add_to_finding(json_array_get(findings, i), report->memory->findings.items[i]);
    json_object_set_new(json, "arrays", json_of_trends(json_object_get(json, "arrays"), report));
    json_object_del(json, "sites");
    json_object_set_new(json, "account", json_of_account(report));
    json_object_set_new(json, "totals", json_of_totals(report));
    json_object_set_new(json, "version", json_string(REDSPY_VERSION));
}
