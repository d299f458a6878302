#include "report/json.h"

#include "findings/memory.h"
#include "report/json_run.h"
#include "report/json_work.h"
#include "report/sections.h"

json_t *json_of_report(const struct report *report, enum json_contexts contexts)
{
    json_t *json = json_pack("{si so so}", "schema", 1, "savable_bytes",
                             json_of_count(memory_headline_bytes(report->memory)), "verdict",
                             json_run_verdict(report->verdict));
    struct json_document document = {.report = report,
                                     .indexes_contexts = contexts == JSON_INDEXES};
    for (size_t i = 0; i < section_count; i++) {
        if (!section_table[i].name)
            continue;
        json_t *list = json_array();
        section_table[i].add_json(list, &document);
        json_object_set_new(json, section_table[i].name, list);
    }
    json_object_set_new(json, "work_sampling", json_work_sampling(report));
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
