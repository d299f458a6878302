#include "report/json_types.h"

#include "findings/types.h"

json_t *json_types_members(const member_advice_list *members)
{
    json_t *list = json_array();
    for (size_t i = 0; members && i < members->count; i++) {
        const struct member_advice *member = &members->items[i];
        const struct declared_member *declared = &member->figures.declared;
        json_array_append_new(
            list, json_pack("{ss ss so so ss? ss? ss? so}", "name", declared->name, "type",
                            declared->type_name, "offset", json_of_count(declared->offset), "size",
                            json_of_count(declared->size), "pattern", member->pattern, "evidence",
                            member->evidence, "advice", member->advice, "savable_bytes",
                            json_of_count(member->savable_bytes)));
    }
    return list;
}

void json_types_add(json_t *list, struct json_document *document)
{
    LIST_EACH (row, document->report->types->rows) {
        const struct type_figures *type = &(*row)->figures;
        json_t *indexes = json_array();
        LIST_EACH (process, (*row)->processes)
            json_array_append_new(indexes, json_of_count((*process)->index));
        json_array_append_new(
            list,
            json_pack("{ss so so so so so sb so}", "name", type->name, "processes", indexes, "size",
                      json_of_count(type->size ? type->size : MODEL_UNKNOWN), "objects",
                      json_of_count(type->objects), "bytes", json_of_count(type->bytes),
                      "resident_bytes", json_of_count(type->resident_bytes), "estimated",
                      type->estimated, "members", json_types_members(&(*row)->members)));
    }
}
