#include "analysis/array_record.h"

#include "analysis/figures.h"
#include "redspy.h"
#include "state/ledger.h"
#include "state/thread.h"

static const char *kind_of_values(const struct analysed_array *array)
{
    if (array->flags & (REDSPY_APPROX | REDSPY_FLOAT) && array->request.type_size >= sizeof(float))
        return "float";
    return array->flags & REDSPY_SIGNED ? "signed" : "unsigned";
}

/* Readers limit the length of a line, so a longer list goes on in records of its own. */
enum { RANGES_PER_RECORD = 4096 };

static void describe_part(struct record *record, const char *key, const struct range_list *list,
                          size_t from)
{
    record_open_array(record, key);
    for (size_t i = from; i < list->count && i < from + RANGES_PER_RECORD; i++) {
        record_open_array(record, NULL);
        record_count(record, NULL, list->ranges[i].first);
        record_count(record, NULL, list->ranges[i].last);
        record_close_array(record);
    }
    record_close_array(record);
}

static void describe_ranges(struct record *record, const char *key, const char *truncated_key,
                            const struct range_list *list)
{
    describe_part(record, key, list, 0);
    record_bool(record, truncated_key, list->truncated);
}

/* List 0 is the adjacent indexes, and the groups' follow. */
static void add_remaining_ranges(struct record *record, const struct analysed_array *array)
{
    const struct grouping *grouping = &array->grouping;
    for (size_t number = 0; number <= grouping->group_count; number++) {
        const struct range_list *list =
            number ? &grouping->groups[number - 1].indexes : &grouping->adjacent_indexes;
        for (size_t from = RANGES_PER_RECORD; from < list->count; from += RANGES_PER_RECORD) {
            record_begin_next(record, "ranges");
            /* With the array's own contexts, a filter keeps or drops them together. */
            context_describe(record, array->context);
            object_describe(record, &array->object);
            record_count(record, "list", number);
            describe_part(record, "ranges", list, from);
        }
    }
}

static void describe_grouping(struct record *record, const struct grouping *grouping)
{
    record_count(record, "elements", grouping->elements);
    record_count(record, "distinct", grouping->distinct);
    record_count(record, "adjacent", grouping->adjacent);
    record_count(record, "largest_group", grouping->largest_group);
    record_open_array(record, "groups");
    for (size_t i = 0; i < grouping->group_count; i++) {
        const struct value_group *group = &grouping->groups[i];
        record_open_object(record, NULL);
        record_bits(record, "bits", group->bits);
        record_count(record, "count", group->members);
        describe_ranges(record, "ranges", "truncated", &group->indexes);
        record_close_object(record);
    }
    record_close_array(record);
    describe_ranges(record, "adjacent_ranges", "adjacent_truncated", &grouping->adjacent_indexes);
    record_open_array(record, "map");
    for (size_t i = 0; i < grouping->map_cells; i++)
        record_count(record, NULL, grouping->map[i]);
    record_close_array(record);
}

void array_record_write(const struct analysed_array *array)
{
    enum ledger_account previous = ledger_switch(LEDGER_CHANNEL);
    const struct grouping_request *request = &array->request;
    struct record record;
    record_begin(&record, "array");
    record_text(&record, "name", array->name);
    record_count(&record, "thread", thread_number());
    record_milliseconds(&record, "time_ms", ledger_elapsed_ns());
    context_describe(&record, array->context);
    object_describe(&record, &array->object);
    record_count(&record, "type_size", request->type_size);
    record_count(&record, "stride", request->stride);
    record_bool(&record, "approx", request->approximate);
    if (request->approximate)
        record_real(&record, "tolerance", request->tolerance);
    else
        record_null(&record, "tolerance");
    record_text(&record, "values", kind_of_values(array));
    describe_grouping(&record, &array->grouping);
    ledger_switch(LEDGER_DETECTION);
    figures_describe_array(&record, array);
    ledger_switch(LEDGER_CHANNEL);
    add_remaining_ranges(&record, array);
    record_commit(&record);
    ledger_switch(previous);
}
