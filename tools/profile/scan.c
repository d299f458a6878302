#include "profile/scan.h"

#include <math.h>
#include <string.h>

/* Above any address space, and low enough that sums over a profile stay meaningful. */
#define MOST_BYTES ((uint64_t)1 << 56)

static struct scan_records *records_of(struct record record)
{
    if (!record.process->scan)
        record.process->scan = POOL_NEW(record.pool, struct scan_records);
    return record.process->scan;
}

const char *const scan_account_names[ACCOUNT_PARTS] = {
    "heap_bytes",           "mapped_bytes", "static_bytes",
    "stack_bytes",          "file_bytes",   "allocator_overhead_bytes",
    "allocator_free_bytes", "other_bytes"};

/* 0 if it is absent. */
static uint64_t optional_bytes(struct record record, const char *name)
{
    return record_has(record, name) ? record_at_most(record, name, MOST_BYTES) : 0;
}

static void parse_account(struct record record, struct snapshot *snapshot)
{
    static const char *const causes[UNREAD_CAUSES] = {"stacks",  "devices",      "scattered",
                                                      "statics", "reservations", "inherited"};
    snapshot->has_account = record_has(record, "account");
    for (size_t i = 0; snapshot->has_account && i < ACCOUNT_PARTS; i++)
        snapshot->account[i] =
            optional_bytes(record_child(record, "account"), scan_account_names[i]);
    for (size_t i = 0; record_has(record, "unread") && i < UNREAD_CAUSES; i++)
        snapshot->unread[i] = optional_bytes(record_child(record, "unread"), causes[i]);
    snapshot->free_page_bytes = optional_bytes(record, "free_page_bytes");
    snapshot->allocator = record_has(record, "allocator")
                              ? (enum allocator)record_choice(record, "allocator", allocator_names)
                              : ALLOCATOR_GLIBC;
}

void scan_parse_snapshot(struct record record)
{
    struct scan_records *scan = records_of(record);
    struct snapshot *snapshot = POOL_NEW(record.pool, struct snapshot);
    snapshot->index = scan->snapshots.count;
    snapshot->label = record_string(record, "label");
    snapshot->time_ms = record_number(record, "time_ms");
    snapshot->rss_bytes = record_unsigned(record, "rss_bytes");
    snapshot->inspected_bytes = record_unsigned(record, "inspected_bytes");
    snapshot->unreadable_bytes = record_unsigned(record, "unreadable_bytes");
    snapshot->peak_rss_bytes = optional_bytes(record, "peak_rss_bytes");
    model_raise_peak(record.process, snapshot->peak_rss_bytes);
    snapshot->outside = record_flag(record, "outside");
    parse_account(record, snapshot);
    if (snapshot->has_account)
        model_raise_peak(record.process, snapshot->rss_bytes);
    *LIST_ADD(record.pool, scan->snapshots) = scan->newest = snapshot;
    /* One from outside is added late, maybe after some of the library's that read nothing. */
    for (struct snapshot **place = &scan->snapshots.items[snapshot->index];
         snapshot->outside && snapshot->index && place[-1]->time_ms > snapshot->time_ms; place--) {
        (place[0] = place[-1])->index++;
        (place[-1] = snapshot)->index--;
    }
}

static uint64_t parse_size(struct record record)
{
    uint64_t size = record_at_most(record, "size", sizeof(uint64_t));
    if (__builtin_popcountll(size) == 1)
        return size;
    record_fail(record, "\"size\" must be 1, 2, 4 or 8");
    return 1;
}

static double parse_double(struct record record, const char *name)
{
    uint64_t bits = record_hex(record, name);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static const struct float_figures *parse_floats(struct record record, uint64_t elements)
{
    struct float_figures *floats = POOL_NEW(record.pool, struct float_figures);
    floats->minimum = parse_double(record, "minimum");
    floats->maximum = parse_double(record, "maximum");
    floats->has_nan = record_flag(record, "nan");
    floats->whole = record_flag(record, "whole");
    floats->single = record_flag(record, "single");
    floats->has_step = record_has(record, "step");
    floats->step = floats->has_step ? parse_double(record, "step") : 0;
    floats->runs = record_has(record, "runs") ? record_at_most(record, "runs", elements) : 0;
    return floats;
}

static const struct width_figures *parse_width(struct record record)
{
    struct width_figures *width = POOL_NEW(record.pool, struct width_figures);
    width->size = parse_size(record);
    width->elements = record_at_most(record, "elements", MOST_BYTES);
    if (!width->elements)
        record_fail(record, "a reading must have elements");
    width->common_bits = record_hex(record, "common");
    width->commons = record_at_most(record, "commons", width->elements);
    width->repeats = record_at_most(record, "repeats", width->elements);
    width->minimum = (int64_t)record_hex(record, "minimum");
    width->maximum = (int64_t)record_hex(record, "maximum");
    width->step = record_has(record, "step") ? (int64_t)record_hex(record, "step") : 0;
    if (record_has(record, "floats"))
        width->floats = parse_floats(record_child(record, "floats"), width->elements);
    return width;
}

/* A list that the library leaves out when it is empty. */
static struct record optional_list(struct record record, const char *name, size_t *length)
{
    struct record list = record_has(record, name) ? record_list(record, name) : record;
    *length = record_has(record, name) ? record_length(list) : 0;
    return list;
}

static void parse_columns(struct record record, struct content_figures *figures)
{
    size_t length;
    struct record list = optional_list(record, "columns", &length);
    if (length > SCAN_MAX_STRIDE / 4)
        record_fail(record, "\"columns\" has more than %d items", SCAN_MAX_STRIDE / 4);
    for (size_t i = 0; i < length; i++) {
        struct record triple = record_list(record_item(list, i), NULL);
        uint32_t words[3];
        for (size_t word = 0; word < COUNT_OF(words); word++)
            words[word] = (uint32_t)record_at_most(record_item(triple, word), NULL, UINT32_MAX);
        *LIST_ADD(record.pool, figures->columns) =
            (struct column_figures){words[0], words[1], words[2]};
    }
}

static struct slot_figures parse_slots(struct record record)
{
    struct slot_figures slots = {.size = record_at_most(record, "size", MOST_BYTES)};
    slots.most_used = record_at_most(record, "most_used", slots.size);
    slots.least_used = record_at_most(record, "least_used", slots.most_used);
    slots.count = record_at_most(record, "count", MOST_BYTES);
    return slots;
}

static struct content_figures parse_figures(struct record record)
{
    static const char *const kinds[] = {"blank", "text", "pointer", "integer", "float", NULL};
    if (!record_has(record, "figures"))
        return (struct content_figures){.kind = CONTENT_BLANK, .size = 1};
    record = record_child(record, "figures");
    struct content_figures figures = {.kind = record_choice(record, "guess", kinds),
                                      .size = parse_size(record)};
    if (record_has(record, "distinct"))
        figures.distinct = record_at_most(record, "distinct", MOST_BYTES);
    if (record_has(record, "tolerance"))
        figures.tolerance = record_number(record, "tolerance");
    size_t length;
    struct record list = optional_list(record, "readings", &length);
    for (size_t i = 0; i < length; i++) {
        const struct width_figures *width = parse_width(record_child(record_item(list, i), NULL));
        figures.widths[__builtin_ctzll(width->size)] = width;
    }
    list = optional_list(record, "top", &length);
    for (size_t i = 0; i < length; i++) {
        struct record pair = record_list(record_item(list, i), NULL);
        *LIST_ADD(record.pool, figures.top) = (struct counted_value){
            record_hex(record_item(pair, 0), NULL), record_unsigned(record_item(pair, 1), NULL)};
    }
    parse_columns(record, &figures);
    if (record_has(record, "slots"))
        figures.slots = parse_slots(record_child(record, "slots"));
    return figures;
}

static struct block_total parse_total(struct record record, uint64_t most_resident)
{
    return (struct block_total){record_at_most(record, "blocks", MOST_BYTES),
                                record_at_most(record, "bytes", MOST_BYTES),
                                record_at_most(record, "resident_bytes", most_resident)};
}

static void parse_whole_blocks(struct record record, struct contents *contents)
{
    uint64_t resident = contents->total.resident_bytes;
    if (record_has(record, "zero"))
        contents->zero = parse_total(record_child(record, "zero"), resident);
    if (record_has(record, "constant")) {
        contents->constant = parse_total(record_child(record, "constant"), resident);
        contents->constant_bits = record_hex(record_child(record, "constant"), "bits");
    }
    if (record_has(record, "copies")) {
        contents->copies = parse_total(record_child(record, "copies"), resident);
        contents->original_item = record_unsigned(record_child(record, "copies"), "of_item");
    }
    size_t length;
    struct record list = optional_list(record, "hashes", &length);
    for (size_t i = 0; i < length; i++) {
        struct record item = record_child(record_item(list, i), NULL);
        *LIST_ADD(record.pool, contents->hashes) = (struct block_hash){
            record_at_most(item, "bytes", MOST_BYTES),
            record_at_most(item, "resident_bytes", resident), record_hex(item, "hash")};
    }
}

static void parse_map(struct record record, struct contents *contents)
{
    size_t length;
    struct record list = optional_list(record, "map", &length);
    for (size_t i = 0; i < length && i < SCAN_MAP_CELLS; i++) {
        struct record cell = record_item(list, i);
        int percent =
            record_has(cell, NULL) ? (int)record_at_most(cell, NULL, 100) : SCAN_MAP_UNREAD;
        contents->map[contents->map_cells++] = (int8_t)percent;
    }
}

struct contents *scan_parse_values(struct record record)
{
    struct contents *contents = POOL_NEW(record.pool, struct contents);
    contents->total = parse_total(record, MOST_BYTES);
    contents->figures = parse_figures(record);
    parse_whole_blocks(record, contents);
    return contents;
}

struct contents *scan_parse_group(struct record record)
{
    struct contents *contents = scan_parse_values(record);
    contents->item = record_optional(record, "item");
    contents->block = record_optional(record, "block");
    contents->has_digest = record_has(record, "members") && record_has(record, "digest");
    contents->members = contents->has_digest ? record_hex(record, "members") : 0;
    contents->digest = contents->has_digest ? record_hex(record, "digest") : 0;
    contents->sampled_blocks = optional_bytes(record, "sampled_blocks");
    contents->written_bytes = optional_bytes(record, "written_bytes");
    contents->at_free = record_flag(record, "at_free");
    contents->estimated = record_flag(record, "estimated");
    contents->untouched_bytes = record_at_most(record, "untouched_bytes", MOST_BYTES);
    if (record_has(record, "zero_page_bytes"))
        contents->zero_page_bytes =
            record_at_most(record, "zero_page_bytes", contents->total.resident_bytes);
    parse_map(record, contents);
    return contents;
}

void scan_parse_contents(struct record record)
{
    struct scan_records *scan = records_of(record);
    struct contents *contents = scan_parse_group(record);
    if (contents->item == MODEL_UNKNOWN) {
        contents->time_ms = record_number(record, "time_ms");
    } else if (scan->snapshots.count) {
        struct snapshot *snapshot = scan->newest;
        *LIST_ADD(record.pool, snapshot->contents) = contents;
        contents->snapshot = snapshot;
        contents->time_ms = snapshot->time_ms;
    } else {
        record_fail(record, "an \"item\" needs a snapshot before it");
    }
    contents->object = record_object(record, "object");
    *LIST_ADD(record.pool, scan->contents) = contents;
}

void scan_parse_site(struct record record)
{
    struct scan_records *scan = records_of(record);
    if (!scan->snapshots.count) {
        record_fail(record, "a \"site\" needs a snapshot before it");
        return;
    }
    struct snapshot *snapshot = scan->newest;
    struct live_site *site = POOL_NEW(record.pool, struct live_site);
    site->snapshot = snapshot;
    site->object = record_object(record, "object");
    site->block = record_optional(record, "block");
    site->total = parse_total(record, MOST_BYTES);
    site->read_bytes = optional_bytes(record, "read_bytes");
    site->overhead_bytes = optional_bytes(record, "overhead_bytes");
    site->estimated = record_flag(record, "estimated");
    *LIST_ADD(record.pool, snapshot->sites) = site;
}

void scan_parse_idle(struct record record)
{
    struct idle_block *idle = POOL_NEW(record.pool, struct idle_block);
    idle->object = record_object(record, "object");
    idle->resident_bytes = record_at_most(record, "resident_bytes", MOST_BYTES);
    idle->since_ms = record_number(record, "since_ms");
    idle->until_ms = record_number(record, "until_ms");
    struct scan_records *scan = records_of(record);
    *LIST_ADD(record.pool, scan->idle) = idle;
}

void scan_parse_activity(struct record record)
{
    struct activity activity = {.block = record_unsigned(record, "block")};
    activity.looks = record_at_most(record, "looks", MOST_BYTES);
    activity.zero_looks = record_at_most(record, "zero_looks", activity.looks);
    activity.uniform_looks = record_at_most(record, "uniform_looks", activity.looks);
    activity.changes = record_at_most(record, "changes", MOST_BYTES);
    activity.first_ms = record_number(record, "first_ms");
    activity.last_ms = record_number(record, "last_ms");
    activity.changed_ms =
        record_has(record, "changed_ms") ? record_number(record, "changed_ms") : NAN;
    scan_add_activity(record.pool, record.process, activity);
}

void scan_add_activity(struct pool *pool, struct process *process, struct activity activity)
{
    struct scan_records *scan = records_of((struct record){.pool = pool, .process = process});
    struct activity *copy = POOL_NEW(pool, struct activity);
    *copy = activity;
    *table_slot(pool, &scan->activities, &activity.block, sizeof activity.block) = copy;
}

const struct activity *scan_activity_of(const struct process *process, uint64_t block)
{
    return process->scan ? table_find(&process->scan->activities, &block, sizeof block) : NULL;
}
