#include "report/json_replicas.h"

#include "findings/replicas.h"
#include "report/json_values.h"

static json_t *json_of_replicas(struct json_document *document, const struct replica_site *replicas)
{
    json_t *indexes = json_array();
    LIST_EACH (holder, replicas->holders)
        json_array_append_new(indexes, json_of_count((*holder)->process->index));
    return json_pack(
        "{ss so so so so so so so so so}", "id", replicas->site->id, "host",
        json_of_text(replicas->host), "hosts", json_of_count(replicas->hosts), "processes", indexes,
        "object", json_of_object(document, replicas->site->object), "duplicate_of",
        replicas->original ? json_of_object(document, replicas->original->object) : json_null(),
        "copies", json_of_count(replicas->blocks), "resident_bytes",
        json_of_count(replicas->copied_bytes), "savable_bytes",
        json_of_count(replicas->savable_bytes), "advice", json_of_text(replicas->advice));
}

void json_replicas_add(json_t *list, struct json_document *document)
{
    LIST_EACH (replicas, document->report->replicas->sites)
        json_array_append_new(list, json_of_replicas(document, *replicas));
}
