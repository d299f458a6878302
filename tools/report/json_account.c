#include "report/json_account.h"

json_t *json_account_of(const struct account *account)
{
    const struct snapshot *snapshot = account->snapshot;
    if (!snapshot)
        return json_null();
    json_t *json = json_pack("{so so}", "snapshot", json_of_count(snapshot->index), "rss_bytes",
                             json_of_count(snapshot->rss_bytes));
    for (size_t i = 0; i < ACCOUNT_PARTS; i++)
        json_object_set_new(json, scan_account_names[i], json_of_count(snapshot->account[i]));
    return json;
}

json_t *json_account_element(const struct element *element)
{
    if (!element->name)
        return json_null();
    return json_pack("{so so sb}", "type", json_of_text(element->name), "size",
                     json_of_count(element->size), "declared", element->declared);
}

static json_t *json_of_site(struct json_document *document, const struct account_site *site)
{
    const struct account_entry *entry = site->largest;
    json_t *indexes = json_array();
    LIST_EACH (process, site->processes)
        json_array_append_new(indexes, json_of_count((*process)->index));
    json_t *json = json_pack("{ss so}", "id", entry->site->id, "processes", indexes);
    json_object_set_new(json, "object", json_of_object(document, entry->object));
    json_object_set_new(json, "name", json_of_text(memory_site_name(entry->object)));
    json_object_set_new(json, "element", json_account_element(&entry->element));
    json_object_set_new(json, "blocks", json_of_count(entry->total.blocks));
    json_object_set_new(json, "bytes", json_of_count(entry->total.bytes));
    json_object_set_new(json, "resident_bytes", json_of_count(entry->total.resident_bytes));
    json_object_set_new(json, "read_bytes", json_of_count(entry->read_bytes));
    json_object_set_new(json, "estimated", json_boolean(entry->estimated));
    json_object_set_new(json, "finding", json_of_text(entry->site->rank ? entry->site->id : NULL));
    return json;
}

void json_account_add_sites(json_t *list, struct json_document *document)
{
    LIST_EACH (site, document->report->accounts->sites)
        json_array_append_new(list, json_of_site(document, site));
}
