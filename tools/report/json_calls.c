#include "report/json_calls.h"

#include "profile/arrays.h"
#include "profile/registers.h"
#include "report/json_memory.h"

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

void json_calls_add_arrays(json_t *list, struct json_document *document)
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

void json_calls_add_registers(json_t *list, struct json_document *document)
{
    LIST_EACH (process, document->report->model->processes)
        LIST_EACH (site, (*process)->registers)
            json_array_append_new(list, json_of_registers(document, *process, *site));
}
