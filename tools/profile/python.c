#include "profile/python.h"

#include "profile/scan.h"

#define MOST_BYTES ((uint64_t)1 << 48)
enum { MOST_DIMENSIONS = 64, MOST_ELEMENT_BYTES = 1 << 16 };

const char *const python_forms[] = {"array", "array-column", "column", "arrow-column",
                                    "list",  "objects",      NULL};

static void add_share(struct record record, const struct snapshot *snapshot,
                      struct python_data *data, uint64_t bytes)
{
    uint64_t site =
        data->shares.count ? record_optional(record, "site") : record_unsigned(record, "site");
    if (site != MODEL_UNKNOWN && site >= snapshot->sites.count)
        record_fail(record, "\"site\" must number an earlier record of the snapshot");
    *LIST_ADD(record.pool, data->shares) = (struct python_share){
        site < snapshot->sites.count ? snapshot->sites.items[site] : NULL, bytes};
}

static struct declared_type parse_element(struct record record, char kind)
{
    struct declared_type element = {.name = record_string(record, "dtype"),
                                    .size = record_at_most(record, "size", MOST_ELEMENT_BYTES)};
    element.size += !element.size;
    element.kind = kind == 'i'                        ? DECLARED_SIGNED
                   : kind == 'u' || kind == 'b'       ? DECLARED_UNSIGNED
                   : kind == 'f' && element.size >= 4 ? DECLARED_FLOAT
                                                      : DECLARED_OTHER;
    return element;
}

void python_parse_data(struct record record)
{
    struct scan_records *scan = record.process->scan;
    if (!scan || !scan->snapshots.count) {
        record_fail(record, "\"python_data\" needs a snapshot before it");
        return;
    }
    const struct snapshot *snapshot = scan->newest;
    struct python_data *data = POOL_NEW(record.pool, struct python_data);
    data->form = record_choice(record, "form", python_forms);
    data->variable = record_optional_string(record, "variable");
    data->column = record_optional_string(record, "column");
    data->address = record_unsigned(record, "address");
    data->block = record_optional(record, "serial");
    data->kind = *record_string(record, "kind");
    data->element = parse_element(record, data->kind);
    struct record shape = record_list(record, "shape");
    for (size_t i = 0; i < record_length(shape) && i < MOST_DIMENSIONS; i++)
        *LIST_ADD(record.pool, data->shape) = record_unsigned(record_item(shape, i), NULL);
    data->pool_bytes = record_optional(record, "pool_bytes");
    data->repeats = typed_parse_copies(record, "repeats");

    data->contents = scan_parse_group(record);
    data->contents->snapshot = snapshot;
    data->contents->time_ms = snapshot->time_ms;
    add_share(record, snapshot, data, data->contents->total.resident_bytes);
    for (size_t i = 0;
         record_has(record, "objects") && i < record_length(record_list(record, "objects")); i++) {
        struct record item = record_child(record_item(record_list(record, "objects"), i), NULL);
        uint64_t bytes = record_at_most(item, "bytes", MOST_BYTES);
        add_share(item, snapshot, data, bytes);
        data->contents->total.bytes += bytes;
        data->contents->total.resident_bytes += bytes;
    }
    *LIST_ADD(record.pool, scan->python) = data;
}
