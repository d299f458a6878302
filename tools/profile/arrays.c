#include "profile/arrays.h"

#include <inttypes.h>
#include <stdlib.h>

#include "profile/scan.h"

static void add_ranges(struct record list, struct index_ranges *ranges)
{
    for (size_t i = 0; i < record_length(list); i++) {
        struct record pair = record_list(record_item(list, i), NULL);
        struct index_range *range = LIST_ADD(list.pool, *ranges);
        range->last = record_unsigned(record_item(pair, 1), NULL);
        range->first = record_at_most(record_item(pair, 0), NULL, range->last);
    }
}

static struct index_ranges parse_ranges(struct record list, bool truncated)
{
    struct index_ranges ranges = {.capacity = record_length(list), .truncated = truncated};
    if (ranges.capacity)
        ranges.items = pool_allocate(list.pool, ranges.capacity, sizeof *ranges.items);
    add_ranges(list, &ranges);
    return ranges;
}

void arrays_parse_ranges(struct record record)
{
    if (!record.process->arrays.count) {
        record_fail(record, "no \"array\" record comes before these ranges");
        return;
    }
    struct array_call *call = record.process->arrays.items[record.process->arrays.count - 1];
    uint64_t number = record_at_most(record, "list", call->groups.count);
    add_ranges(record_list(record, "ranges"),
               number ? &call->groups.items[number - 1].ranges : &call->adjacent_ranges);
}

static void parse_groups(struct record list, struct array_call *call)
{
    for (size_t i = 0; i < record_length(list); i++) {
        struct record item = record_child(record_item(list, i), NULL);
        struct value_group *group = LIST_ADD(list.pool, call->groups);
        group->bits = record_hex(item, "bits");
        group->count = record_at_most(item, "count", call->elements);
        group->ranges = parse_ranges(record_list(item, "ranges"), record_flag(item, "truncated"));
        call->ranges_truncated |= group->ranges.truncated;
    }
}

static void parse_figures(struct record record, struct array_call *call)
{
    call->elements = record_unsigned(record, "elements");
    call->distinct = record_at_most(record, "distinct", call->elements);
    call->adjacent = record_at_most(record, "adjacent", call->elements);
    call->largest_group = record_at_most(record, "largest_group", call->elements);
    call->adjacent_ranges = parse_ranges(record_list(record, "adjacent_ranges"),
                                         record_flag(record, "adjacent_truncated"));
    call->ranges_truncated = call->adjacent_ranges.truncated;
    parse_groups(record_list(record, "groups"), call);
    if (!call->elements)
        return;
    call->redundancy = (double)(call->elements - call->distinct) / (double)call->elements;
    /* redundancy > 0.9, without rounding */
    call->reported = call->distinct <= (call->elements - 1) / 10 || call->groups.count;
}

static void parse_map(struct record list, struct array_call *call)
{
    for (size_t i = 0; i < record_length(list) && i < ARRAYS_MAP_CELLS; i++)
        call->map[call->map_cells++] = (uint8_t)record_at_most(record_item(list, i), NULL, 100);
}

void arrays_parse(struct record record)
{
    static const char *const kinds[] = {"unsigned", "signed", "float", NULL};
    struct array_call *call = POOL_NEW(record.pool, struct array_call);
    *LIST_ADD(record.pool, record.process->arrays) = call;
    call->process = record.process;
    call->name = record_optional_string(record, "name");
    call->thread = record_unsigned(record, "thread");
    call->time_ms = record_number(record, "time_ms");
    call->context = record_context(record);
    call->object = record_object(record, "object");
    call->type_size = record_at_most(record, "type_size", sizeof(uint64_t));
    if (__builtin_popcountll(call->type_size) != 1)
        record_fail(record, "\"type_size\" must be 1, 2, 4 or 8");
    call->stride = record_unsigned(record, "stride");
    call->approx = record_bool(record, "approx");
    call->tolerance = call->approx ? record_number(record, "tolerance") : 0;
    call->values = record_choice(record, "values", kinds);
    parse_figures(record, call);
    if (record_has(record, "contents"))
        call->contents = scan_parse_values(record_child(record, "contents"));
    if (record_has(record, "map"))
        parse_map(record_list(record, "map"), call);
}

static double as_double(uint64_t bits, uint64_t size)
{
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = {bits};
    return size == sizeof(float) ? value.narrow : value.wide;
}

static bool is_float(uint64_t size, enum value_kind kind)
{
    return kind == VALUES_FLOAT && size >= sizeof(float);
}

struct phrase arrays_value(uint64_t bits, uint64_t size, enum value_kind kind)
{
    if (is_float(size, kind))
        return phrase_format("%.17g", as_double(bits, size));
    if (kind != VALUES_SIGNED)
        return phrase_format("%" PRIu64, bits);
    uint64_t unused = (64 - 8 * size) % 64;
    return phrase_format("%" PRId64, (int64_t)(bits << unused) >> unused);
}

struct phrase arrays_short_value(uint64_t bits, uint64_t size, enum value_kind kind)
{
    double value = as_double(bits, size);
    for (int digits = 6; is_float(size, kind) && digits < 17; digits++) {
        struct phrase phrase = phrase_format("%.*g", digits, value);
        if (value ==
            (size == sizeof(float) ? strtof(phrase.text, NULL) : strtod(phrase.text, NULL)))
            return phrase;
    }
    return arrays_value(bits, size, kind);
}
