#include "profile/typed.h"

#include "profile/scan.h"
#include "profile/stored.h"

#define MOST_BYTES ((uint64_t)1 << 56)
enum { MOST_ALIGNMENT = 1 << 16 };

static uint64_t count_of(struct record record, const char *name)
{
    return record_has(record, name) ? record_at_most(record, name, MOST_BYTES) : 0;
}

static size_t length_of(struct record record, const char *name)
{
    return record_has(record, name) ? record_length(record_list(record, name)) : 0;
}

/* NULL after a failure. */
static struct snapshot *snapshot_of(struct record record)
{
    struct scan_records *scan = record.process->scan;
    if (!scan || !scan->snapshots.count) {
        record_fail(record, "what an examiner found needs a snapshot before it");
        return NULL;
    }
    struct snapshot *snapshot = scan->newest;
    if (!snapshot->typed)
        snapshot->typed = POOL_NEW(record.pool, struct typed_records);
    return snapshot;
}

struct copy_figures typed_parse_copies(struct record record, const char *name)
{
    if (!record_has(record, name))
        return (struct copy_figures){0};
    record = record_child(record, name);
    struct copy_figures copies = {.count = count_of(record, "count")};
    copies.distinct = record_at_most(record, "distinct", copies.count);
    copies.copy_bytes = count_of(record, "copy_bytes");
    copies.estimated = record_flag(record, "estimated");
    for (size_t i = 0; i < length_of(record, "values"); i++) {
        struct record item = record_child(record_item(record_list(record, "values"), i), NULL);
        *LIST_ADD(record.pool, copies.values) = (struct repeated_value){
            record_string(item, "value"), record_at_most(item, "count", copies.count)};
    }
    return copies;
}

static struct member_figures parse_member(struct record item, uint64_t type_size)
{
    struct member_figures member = {.declared = stored_parse_member(item, type_size)};
    member.alignment =
        record_has(item, "alignment") ? record_at_most(item, "alignment", MOST_ALIGNMENT) : 0;
    member.alignment += !member.alignment;
    member.measured = record_flag(item, "measured");
    member.minimum = record_has(item, "minimum") ? (int64_t)record_hex(item, "minimum") : INT64_MIN;
    member.maximum = record_has(item, "maximum") ? (int64_t)record_hex(item, "maximum") : INT64_MAX;
    member.constant = record_flag(item, "constant");
    member.bits = record_has(item, "bits") ? record_hex(item, "bits") : 0;
    member.zero = record_flag(item, "zero");
    member.blank = record_flag(item, "blank");
    member.empty = record_flag(item, "empty");
    member.whole = record_flag(item, "whole");
    member.single = record_flag(item, "single");
    member.equals = record_optional_string(item, "equals");
    member.absent_bytes = record_has(item, "absent_bytes")
                              ? record_at_most(item, "absent_bytes", member.declared.size)
                              : 0;
    member.copies = typed_parse_copies(item, "copies");
    return member;
}

void typed_parse_examination(struct record record)
{
    struct snapshot *snapshot = snapshot_of(record);
    if (!snapshot)
        return;
    snapshot->typed->typed_bytes += count_of(record, "typed_bytes");
    snapshot->typed->estimated |= record_flag(record, "estimated");
}

void typed_parse_type(struct record record)
{
    struct snapshot *snapshot = snapshot_of(record);
    struct type_figures *type = POOL_NEW(record.pool, struct type_figures);
    type->name = record_string(record, "name");
    type->size = count_of(record, "size");
    type->objects = count_of(record, "objects");
    type->bytes = count_of(record, "bytes");
    type->resident_bytes = count_of(record, "resident_bytes");
    type->read_objects = count_of(record, "read_objects");
    type->estimated = record_flag(record, "estimated");
    if (record_has(record, "packed_size")) {
        type->packed_size = record_at_most(record, "packed_size", type->size);
        type->order = record_string(record, "order");
    }
    for (size_t i = 0; i < length_of(record, "members"); i++)
        *LIST_ADD(record.pool, type->members) = parse_member(
            record_child(record_item(record_list(record, "members"), i), NULL), type->size);
    if (snapshot)
        *LIST_ADD(record.pool, snapshot->typed->types) = type;
}

void typed_parse_site(struct record record)
{
    struct snapshot *snapshot = snapshot_of(record);
    uint64_t index = record_unsigned(record, "site"), of = record_optional(record, "of");
    if (!snapshot || index >= snapshot->sites.count ||
        (of != MODEL_UNKNOWN && of >= snapshot->typed->types.count)) {
        record_fail(record, "\"site\" and \"of\" must number earlier records of the snapshot");
        return;
    }
    struct typed_site *site = POOL_NEW(record.pool, struct typed_site);
    site->listing = snapshot->sites.items[index];
    site->name = record_optional_string(record, "name");
    site->element = stored_parse_element(record);
    site->opaque = record_flag(record, "opaque");
    site->type = of == MODEL_UNKNOWN ? NULL : snapshot->typed->types.items[of];
    site->blocks = count_of(record, "blocks");
    site->bytes = count_of(record, "bytes");
    site->objects = count_of(record, "objects");
    site->offset = count_of(record, "offset");
    site->estimated = record_flag(record, "estimated");
    site->container = record_optional_string(record, "container");
    site->remedy = record_optional_string(record, "remedy");
    site->room = count_of(record, "room");
    site->spare_bytes = count_of(record, "spare_bytes");
    site->link_bytes = count_of(record, "link_bytes");
    site->copies = typed_parse_copies(record, "copies");
    *LIST_ADD(record.pool, snapshot->typed->sites) = site;
}

/* ---- From sites to their objects */

static const struct typed_site **slot_of(struct pool *pool, struct table *sites,
                                         const struct object *object, bool small)
{
    const uintptr_t key[] = {(uintptr_t)object->context, (uintptr_t)object->variable,
                             (uintptr_t)object->name, object->merged, small};
    return (const struct typed_site **)table_slot(pool, sites, key, sizeof key);
}

/* A context's small blocks are listed apart from its large ones, and may hold something else. */
static void give(struct pool *pool, struct table *sites, const struct object *object)
{
    bool small = object->bytes < SMALL_BLOCK_BYTES;
    const struct typed_site *site = *slot_of(pool, sites, object, small);
    if (!site && !object->merged)
        site = *slot_of(pool, sites, object, !small);
    /* Of a block that is known only by its size, the last word may not have been read. */
    uint64_t unread_bytes = model_is_known_by_size(object) ? 8 : 0;
    if (site && site->element && object->bytes + unread_bytes < site->element->size)
        site = NULL;
    ((struct object *)object)->typed = site;
}

static void apply_to_process(const struct scan_records *scan)
{
    struct pool pool = {0};
    struct table sites = {0};
    LIST_EACH (snapshot, scan->snapshots)
        for (size_t i = 0; (*snapshot)->typed && i < (*snapshot)->typed->sites.count; i++) {
            const struct typed_site *site = (*snapshot)->typed->sites.items[i];
            const struct object *object = &site->listing->object;
            const struct typed_site **best =
                slot_of(&pool, &sites, object, object->bytes < SMALL_BLOCK_BYTES);
            uint64_t most = *best ? (*best)->listing->total.resident_bytes : 0;
            /* Of those that are near it, the earlier: `main` may have returned by the last. */
            if (!*best || site->listing->total.resident_bytes > most + most / 16)
                *best = site;
        }
    if (sites.count) {
        LIST_EACH (snapshot, scan->snapshots)
            LIST_EACH (listing, (*snapshot)->sites)
                give(&pool, &sites, &(*listing)->object);
        LIST_EACH (contents, scan->contents)
            give(&pool, &sites, &(*contents)->object);
        LIST_EACH (idle, scan->idle)
            give(&pool, &sites, &(*idle)->object);
    }
    pool_release(&pool);
}

void typed_apply(struct model *model)
{
    LIST_EACH (process, model->processes)
        if ((*process)->scan)
            apply_to_process((*process)->scan);
}
