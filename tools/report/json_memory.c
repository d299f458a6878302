#include "report/json_memory.h"

#include "findings/patterns/typed.h"
#include "report/json_account.h"
#include "report/json_types.h"

static json_t *json_of_patterns(const struct history *history)
{
    json_t *list = json_pack("[s]", patterns_name(history->claim.pattern));
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
        if (history->patterns >> pattern & 1 && pattern != history->claim.pattern)
            json_array_append_new(list, json_string(patterns_name(pattern)));
    return list;
}

static void add_processes(json_t *finding, const struct memory_site *site)
{
    json_t *indexes = json_array(), *savings = json_array();
    LIST_EACH (history, site->processes) {
        json_array_append_new(indexes, json_of_count((*history)->process->index));
        json_array_append_new(savings, json_of_count((*history)->claim.savable_bytes));
    }
    json_object_set_new(finding, "processes", indexes);
    json_object_set_new(finding, "savable_bytes_by_process", savings);
}

static json_t *json_of_values(struct json_document *document, const struct claim *claim)
{
    json_t *list = json_array();
    common_value_list values = memory_advice_common_values(&document->pool, claim);
    LIST_EACH (value, values)
        json_array_append_new(list,
                              json_pack("{ss so}", "value", memory_advice_value(claim, value).text,
                                        "count", json_of_count(value->count)));
    return list;
}

json_t *json_memory_finding(struct json_document *document, const struct memory_site *site)
{
    const struct history *history = site->shown;
    const struct claim *claim = &history->claim;
    json_t *json = json_pack("{ss}", "id", site->id);
    add_processes(json, site);
    json_object_set_new(json, "pattern", json_string(patterns_name(claim->pattern)));
    json_object_set_new(json, "patterns", json_of_patterns(history));
    json_object_set_new(json, "object", json_of_object(document, site->object));
    json_object_set_new(json, "blocks", json_of_count(claim->total.blocks));
    json_object_set_new(json, "bytes", json_of_count(claim->total.bytes));
    json_object_set_new(json, "resident_bytes", json_of_count(claim->total.resident_bytes));
    json_object_set_new(json, "savable_bytes", json_of_count(claim->savable_bytes));
    json_object_set_new(json, "name", json_of_text(memory_site_name(site->object)));
    json_object_set_new(json, "source", json_of_text(site->source));
    json_object_set_new(json, "element", json_account_element(&claim->element));
    json_object_set_new(json, "members",
                        json_types_members(claim->typed ? &claim->typed->members : NULL));
    json_object_set_new(json, "values", json_of_values(document, claim));
    json_object_set_new(
        json, "changes",
        claim->writes == WRITES_UNKNOWN ? json_null() : json_boolean(claim->writes == WRITES_SEEN));
    json_object_set_new(json, "evidence", json_of_text(site->advice.evidence));
    json_object_set_new(json, "advice", json_of_text(site->advice.change));
    json_object_set_new(json, "duplicate_of",
                        site->original ? json_of_object(document, site->original) : json_null());
    json_object_set_new(json, "estimated", json_boolean(claim->contents->estimated));
    json_object_set_new(json, "lossy", json_boolean(claim->lossy));
    json_object_set_new(json, "fading", json_boolean(history->fading));
    json_object_set_new(json, "snapshots_held", json_of_count(history->snapshots_held));
    json_object_set_new(json, "snapshots_live", json_of_count(history->snapshots_live));
    return json;
}

void json_memory_add_findings(json_t *list, struct json_document *document)
{
    LIST_EACH (site, document->report->memory->findings)
        json_array_append_new(list, json_memory_finding(document, *site));
}

void json_memory_add_untouched(json_t *list, struct json_document *document)
{
    LIST_EACH (site, document->report->memory->untouched) {
        json_t *indexes = json_array();
        LIST_EACH (history, (*site)->histories)
            if ((*history)->untouched_bytes)
                json_array_append_new(indexes, json_of_count((*history)->process->index));
        json_array_append_new(list,
                              json_pack("{ss so so so}", "id", (*site)->id, "processes", indexes,
                                        "object", json_of_object(document, (*site)->object),
                                        "bytes", json_of_count((*site)->untouched_bytes)));
    }
}

json_t *json_memory_snapshots(const struct report *report, const struct process *process)
{
    json_t *list = json_array();
    for (size_t i = 0; process->scan && i < process->scan->snapshots.count; i++) {
        const struct snapshot *snapshot = process->scan->snapshots.items[i];
        uint64_t savable = report->memory->totals[process->index].savable_bytes[i];
        json_array_append_new(
            list,
            json_pack("{so so so so so so}", "label", json_of_text(snapshot->label), "time_ms",
                      json_of_number(snapshot->time_ms), "rss_bytes",
                      json_of_count(snapshot->rss_bytes ? snapshot->rss_bytes : MODEL_UNKNOWN),
                      "inspected_bytes", json_of_count(snapshot->inspected_bytes),
                      "unreadable_bytes", json_of_count(snapshot->unreadable_bytes),
                      "savable_bytes", json_of_count(savable)));
    }
    return list;
}

void json_memory_add_advice(json_t *array, const struct array_call *call)
{
    struct pool pool = {0};
    struct claim claim;
    struct memory_advice advice;
    bool holds = memory_advise_array(&pool, call, &claim, &advice);
    json_object_set_new(array, "pattern",
                        json_of_text(holds ? patterns_name(claim.pattern) : NULL));
    json_object_set_new(array, "savable_bytes",
                        json_of_count(holds ? claim.savable_bytes : MODEL_UNKNOWN));
    json_object_set_new(array, "lossy", holds ? json_boolean(claim.lossy) : json_null());
    json_object_set_new(array, "advice", json_of_text(holds ? advice.change : NULL));
    pool_release(&pool);
}
