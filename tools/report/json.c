#include "report/json.h"

#include "findings/memory.h"
#include "profile/arrays.h"
#include "profile/ledger.h"
#include "profile/registers.h"
#include "report/json_memory.h"
#include "report/json_probes.h"
#include "report/json_replicas.h"
#include "report/json_values.h"

static json_t *json_of_strings(const char *const *strings, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_string(strings[i]));
    return list;
}

static json_t *json_of_ledger(const struct ledger *ledger)
{
    if (!ledger)
        return json_null();
    json_t *times = json_object(), *memories = json_object();
    for (size_t i = 0; i < LEDGER_TIMES; i++)
        json_object_set_new(times, ledger_time_names[i], json_of_number(ledger->time_ms[i]));
    for (size_t i = 0; i < LEDGER_MEMORIES; i++)
        json_object_set_new(memories, ledger_memory_names[i],
                            json_of_count(ledger->memory_bytes[i]));
    return json_pack("{so so so so}", "time_ms", times, "memory_bytes", memories, "memory_ratio",
                     json_of_number(ledger->memory_ratio), "untimed_hooks",
                     json_of_count(ledger->untimed_hooks));
}

static json_t *json_of_process(const struct report *report, const struct process *process)
{
    json_t *json = json_object(), *notices = json_array();
    LIST_EACH (notice, process->notices)
        json_array_append_new(notices, json_string(notice->message));
    uint64_t signal = process->signal ? process->signal : process->death.signal;
    json_object_set_new(json, "pid", json_of_count(process->pid));
    json_object_set_new(json, "parent_pid", json_of_count(process->parent_pid));
    json_object_set_new(json, "first_image", json_of_count(process->first_image->index));
    json_object_set_new(json, "host", json_string(process->host));
    json_object_set_new(json, "rank", json_of_count(process->rank));
    json_object_set_new(json, "run", json_of_text(process->run));
    json_object_set_new(json, "start_ms", json_of_number(process->start_ms));
    json_object_set_new(json, "command",
                        json_of_strings(process->command.items, process->command.count));
    json_object_set_new(json, "complete", json_boolean(process->complete));
    json_object_set_new(json, "signal", json_of_count(signal ? signal : MODEL_UNKNOWN));
    json_object_set_new(json, "scanned", json_boolean(process->scanned));
    json_object_set_new(json, "peak_rss_bytes",
                        json_of_count(process->ledger ? process->peak_rss_bytes : MODEL_UNKNOWN));
    json_object_set_new(json, "snapshots", json_memory_snapshots(report, process));
    json_object_set_new(json, "overhead", json_of_ledger(process->ledger));
    json_object_set_new(json, "notices", notices);
    return json;
}

static void add_processes(json_t *list, struct json_document *document)
{
    LIST_EACH (process, document->report->model->processes)
        json_array_append_new(list, json_of_process(document->report, *process));
}

static json_t *json_of_ranges(const struct index_ranges *ranges)
{
    json_t *list = json_array();
    LIST_EACH (range, *ranges)
        json_array_append_new(list,
                              json_pack("[II]", (json_int_t)range->first, (json_int_t)range->last));
    return list;
}

static json_t *json_of_groups(const struct array_call *call)
{
    json_t *list = json_array();
    LIST_EACH (group, call->groups)
        json_array_append_new(
            list, json_pack("{ss so so}", "value",
                            arrays_value(group->bits, call->type_size, call->values).text, "count",
                            json_of_count(group->count), "ranges", json_of_ranges(&group->ranges)));
    return list;
}

static json_t *json_of_array(struct json_document *document, const struct array_call *call)
{
    json_t *json = json_object();
    json_object_set_new(json, "name", json_of_text(call->name));
    json_object_set_new(json, "process", json_of_count(call->process->index));
    json_object_set_new(json, "thread", json_of_count(call->thread));
    json_object_set_new(json, "context", json_of_context(document, call->context));
    json_object_set_new(json, "object", json_of_object(document, &call->object));
    json_object_set_new(json, "type_size", json_of_count(call->type_size));
    json_object_set_new(json, "stride", json_of_count(call->stride));
    json_object_set_new(json, "approx", json_boolean(call->approx));
    json_object_set_new(json, "tolerance", call->approx ? json_real(call->tolerance) : json_null());
    json_object_set_new(json, "elements", json_of_count(call->elements));
    json_object_set_new(json, "distinct", json_of_count(call->distinct));
    json_object_set_new(json, "redundancy", json_real(call->redundancy));
    json_object_set_new(json, "adjacent", json_of_count(call->adjacent));
    json_object_set_new(json, "largest_group", json_of_count(call->largest_group));
    json_object_set_new(json, "reported", json_boolean(call->reported));
    json_object_set_new(json, "groups", json_of_groups(call));
    json_object_set_new(json, "adjacent_ranges", json_of_ranges(&call->adjacent_ranges));
    json_object_set_new(json, "ranges_truncated", json_boolean(call->ranges_truncated));
    json_memory_add_advice(json, call);
    return json;
}

static void add_arrays(json_t *list, struct json_document *document)
{
    LIST_EACH (process, document->report->model->processes)
        LIST_EACH (call, (*process)->arrays)
            json_array_append_new(list, json_of_array(document, *call));
}

static json_t *json_of_registers(struct json_document *document, const struct process *process,
                                 const struct register_site *site)
{
    json_t *equal = json_array();
    LIST_EACH (names, site->equal)
        json_array_append_new(equal, json_of_strings(names->items, names->count));
    return json_pack("{so so so so sf sf sf so}", "process", json_of_count(process->index),
                     "thread", json_of_count(site->thread), "context",
                     json_of_context(document, site->context), "calls", json_of_count(site->calls),
                     "general", site->general, "x87", site->x87, "simd", site->simd, "equal",
                     equal);
}

static void add_registers(json_t *list, struct json_document *document)
{
    LIST_EACH (process, document->report->model->processes)
        LIST_EACH (site, (*process)->registers)
            json_array_append_new(list, json_of_registers(document, *process, *site));
}

static void add_gaps(json_t *list, struct json_document *document)
{
    LIST_EACH (binary, document->report->model->binaries)
        if ((*binary)->gap)
            json_array_append_new(
                list, json_pack("{ss ss}", "module", (*binary)->path, "message", (*binary)->gap));
}

/* The report's lists, in order. */
static const struct {
    const char *name;
    void (*add)(json_t *list, struct json_document *document);
} lists[] = {
    {"processes", add_processes},
    {"arrays", add_arrays},
    {"registers", add_registers},
    {"findings", json_memory_add_findings},
    {"untouched", json_memory_add_untouched},
    {"shareable", json_replicas_add},
    {"divisions", json_probes_add_divisions},
    {"fences", json_probes_add_fences},
    {"probe_sites", json_probes_add_sites},
    {"symbol_gaps", add_gaps},
};

json_t *json_of_report(const struct report *report, enum json_contexts contexts)
{
    json_t *json = json_pack("{si so}", "schema", 1, "savable_bytes",
                             json_of_count(memory_headline_bytes(report->memory)));
    struct json_document document = {.report = report,
                                     .indexes_contexts = contexts == JSON_INDEXES};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        json_t *list = json_array();
        lists[i].add(list, &document);
        json_object_set_new(json, lists[i].name, list);
    }
    json_document_release(&document);
    return json;
}

void json_write(FILE *out, const struct report *report)
{
    json_t *json = json_of_report(report, JSON_STACKS);
    json_dumpf(json, out, JSON_COMPACT);
    fputc('\n', out);
    json_decref(json);
}
