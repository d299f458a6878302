/* Writes the record of each datum. */
#include <inttypes.h>
#include <stdlib.h>

#include "examine/python/measuring.h"
#include "measure/copies.h"
#include "measure/describe.h"

enum { MOST_DATA = 2048, MOST_COLUMNS = 64, FEWEST_ROWS = 4096 };

json_t *records_begin(const struct interpreter *python, const struct view *view, uint16_t site)
{
    json_t *shape = json_array();
    for (size_t i = 0; i < view->array.dimensions; i++)
        json_array_append_new(shape, json_integer((json_int_t)view->array.shape[i]));
    return json_pack(
        "{si ss ss* ss* sI ss ss# sI so sI}", "site", site, "form", python_forms[view->form],
        "variable", view->variable, "column", view->column, "address",
        (json_int_t)view->array.start, "dtype", view->array.dtype.name, "kind",
        &view->array.dtype.kind, 1, "size", (json_int_t)view->array.dtype.size, "shape", shape,
        "serial",
        (json_int_t)python->examination->origins.items[view->block ? view->block->origin : 0]
            .record.serial);
}

void records_set_total(json_t *record, uint64_t blocks, uint64_t bytes)
{
    json_object_update_new(record, json_pack("{si sI sI sI}", "untouched_bytes", 0, "blocks",
                                             (json_int_t)blocks, "bytes", (json_int_t)bytes,
                                             "resident_bytes", (json_int_t)bytes));
}

struct text_output {
    struct output output;
    FILE *file;
};

static void write_text(struct output *output, const char *text)
{
    fputs(text, ((struct text_output *)output)->file);
}

static json_t *record_of_group(const struct interpreter *python, const struct view *view,
                               uint16_t site, const struct group *group, size_t number)
{
    char *text = NULL;
    size_t bytes = 0;
    json_t *record = records_begin(python, view, site);
    struct plan plan = measuring_plan(view->array.dtype);
    struct text_output output = {{write_text}, open_memstream(&text, &bytes)};
    if (!output.file)
        return record;
    fprintf(output.file, "{\"item\":%zu", number);
    describe_group(&output.output, group, &plan);
    fputc('}', output.file);
    if (!fclose(output.file))
        json_object_update_new(record, json_loads(text, 0, NULL));
    free(text);
    return record;
}

/* Where a table as a whole has nothing to save, some of its columns may. */
static bool write_columns(struct interpreter *python, const struct datum *datum,
                          const struct group *whole)
{
    struct view view = *datum->views.items[0];
    const struct ndarray table = view.array;
    if (view.form != PYTHON_ARRAY || !view.variable || datum->views.count > 1 ||
        table.dimensions != 2 || table.shape[1] > MOST_COLUMNS || table.shape[0] < FEWEST_ROWS ||
        whole->total.resident_bytes < whole->total.bytes || whole->copies.blocks ||
        whole->zero.blocks || whole->constant.blocks ||
        measuring_plan(table.dtype).element.kind == GUESS_TEXT)
        return false;
    const struct reading *reading =
        &whole->figures.readings[__builtin_ctzl(whole->figures.guess.width)];
    if (reading->open &&
        (reading->repetitive || statistics_may_be_narrow(reading, table.dtype.size)))
        return false;
    struct group *groups = pool_allocate(python->pool, table.shape[1], sizeof *groups);
    size_t head_bytes = MEASURING_TRIAL_ROWS * table.shape[1] * table.dtype.size;
    struct head head = {table.start, head_bytes, pool_malloc(head_bytes)};
    if (!objects_read(python, head.copy, head.start, head.bytes))
        head.bytes = 0;
    bool any = false;
    for (uint64_t i = 0; i < table.shape[1]; i++) {
        view.array = numpy_column(&table, 1, i);
        measuring_column(python, &view.array, head, &groups[i]);
        any |= measure_redundant_bytes(&groups[i]) != 0;
    }
    free(head.copy);
    view.form = PYTHON_ARRAY_COLUMN;
    for (uint64_t i = 0; i < table.shape[1] && any; i++) {
        view.array = numpy_column(&table, 1, i);
        view.column = pool_format(python->pool, "[:, %" PRIu64 "]", i);
        examination_write(python->examination, "python_data",
                          record_of_group(python, &view, datum->site, &groups[i], MOST_DATA));
    }
    return any;
}

/* Its own, or else that of most of its objects; or none. */
static uint16_t site_of_references(const struct interpreter *python, const struct datum *datum)
{
    uint16_t best = datum->site;
    uint64_t most = 0;
    if (best != EXAMINED_NO_SITE || !datum->object_bytes)
        return best;
    for (size_t site = 0; site < python->examination->site_count; site++)
        if (datum->object_bytes[site] > most) {
            most = datum->object_bytes[site];
            best = (uint16_t)site;
        }
    return best;
}

void records_set_objects(const struct interpreter *python, json_t *record, const uint64_t *by_site)
{
    size_t unlisted = python->examination->site_count;
    json_t *objects = json_array();
    for (size_t site = 0; by_site && site <= unlisted; site++)
        if (by_site[site])
            json_array_append_new(
                objects, json_pack("{so sI}", "site",
                                   site < unlisted ? json_integer((json_int_t)site) : json_null(),
                                   "bytes", (json_int_t)by_site[site]));
    json_object_set_new(record, "objects", objects);
}

static void write_references(struct interpreter *python, struct datum *datum)
{
    uint64_t rows = 0;
    datum->site = site_of_references(python, datum);
    if (datum->site == EXAMINED_NO_SITE)
        return;
    LIST_EACH (view, datum->views)
        rows += (*view)->array.elements;
    json_t *record = records_begin(python, datum->views.items[0], datum->site);
    records_set_total(record, datum->views.count, rows * sizeof(uintptr_t));
    records_set_objects(python, record, datum->object_bytes);
    if (!datum->unread && datum->repeats.count)
        json_object_set_new(record, "repeats", values_describe(python, &datum->repeats));
    examination_write(python->examination, "python_data", record);
}

static uint64_t resident_bytes_of(const struct interpreter *python, const struct view *view)
{
    double share =
        (double)(view->array.elements * view->array.dtype.size) / (double)view->block->bytes;
    return (
        uint64_t)(share *
                  (double)python->examination->origins.items[view->block->origin].resident_bytes);
}

void records_write_data(struct data *data)
{
    struct interpreter *python = data->python;
    size_t count = data->list.count < MOST_DATA ? data->list.count : MOST_DATA;
    struct group *groups = pool_allocate(python->pool, count + 1, sizeof *groups);
    for (size_t i = 0; i < count && !examination_is_overdue(python->examination); i++)
        if (data->list.items[i]->views.items[0]->array.dtype.kind == 'O')
            write_references(python, data->list.items[i]);
    measuring_data(data, groups, count);
    uint64_t typed_bytes = 0;
    LIST_EACH (datum, data->list)
        LIST_EACH (view, (*datum)->views)
            typed_bytes +=
                (*view)->block->kind == BLOCK_HEAP ? resident_bytes_of(python, *view) : 0;
    examination_write(python->examination, "examination",
                      json_pack("{sI}", "typed_bytes", (json_int_t)typed_bytes));
    copies_find(python->examination->source, groups, count);
    for (size_t i = 0; i < count; i++) {
        const struct datum *datum = data->list.items[i];
        if (groups[i].total.blocks && !write_columns(python, datum, &groups[i]))
            examination_write(
                python->examination, "python_data",
                record_of_group(python, datum->views.items[0], datum->site, &groups[i], i));
    }
}
