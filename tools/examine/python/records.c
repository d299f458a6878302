/* Measures each datum as the type that it has, and writes its record. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "examine/crew.h"
#include "examine/python/data.h"
#include "measure/copies.h"
#include "measure/describe.h"

enum { MOST_DATA = 2048, MOST_COLUMNS = 64, FEWEST_ROWS = 4096, TRIAL_ROWS = 4096 };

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

/* ---- A column whose elements lie apart, as a source in which they follow each other */

/* The first rows of a table, which the trial of each of its columns would read again. */
struct head {
    uintptr_t start;
    size_t bytes;
    char *copy;
};

struct column_source {
    struct source source;
    struct source *host;
    const struct ndarray *array;
    struct head head;
};

static const char *view_rows(const struct column_source *column, uintptr_t start, size_t bytes)
{
    static char rows[READER_PIECE_BYTES];
    if (start >= column->head.start && start + bytes <= column->head.start + column->head.bytes)
        return column->head.copy + (start - column->head.start);
    return source_copy(column->host, rows, start, bytes) == (long)bytes ? rows : NULL;
}

static long read_column(struct source *source, void *into, size_t bytes, const struct iovec *parts,
                        size_t count)
{
    const struct column_source *column = (const struct column_source *)source;
    size_t size = column->array->dtype.size, stride = (size_t)column->array->strides[0], done = 0;
    for (const struct iovec *part = parts; part < parts + count; part++) {
        size_t row = ((uintptr_t)part->iov_base - PAGE_BYTES) / size;
        for (size_t left = part->iov_len / size, batch; left; left -= batch, row += batch) {
            batch = left < READER_PIECE_BYTES / stride ? left : READER_PIECE_BYTES / stride;
            const char *rows =
                view_rows(column, column->array->start + row * stride, (batch - 1) * stride + size);
            if (done + batch * size > bytes || !rows)
                return (long)done;
            for (size_t i = 0; i < batch; i++, done += size)
                memcpy((char *)into + done, rows + i * stride, size);
        }
    }
    return (long)done;
}

static void all_are_resident(struct source *source, uintptr_t first_page,
                             uint8_t states[SOURCE_WINDOW_PAGES])
{
    (void)source, (void)first_page;
    memset(states, PAGE_OWN, SOURCE_WINDOW_PAGES);
}

/* ---- Measuring */

static struct plan plan_for(struct dtype dtype)
{
    struct plan plan = {{.kernels = passes_for(vectors_available())},
                        0.01,
                        .exact = true,
                        .element = {GUESS_TEXT, 1}};
    if (strchr("iub", dtype.kind) && dtype.size <= 8 && __builtin_popcountll(dtype.size) == 1)
        plan.element = (struct guess){GUESS_INTEGER, dtype.size};
    else if (dtype.kind == 'f' && (dtype.size == 4 || dtype.size == 8))
        plan.element = (struct guess){GUESS_FLOAT, dtype.size};
    return plan;
}

static struct target target_of(uintptr_t start, uint64_t bytes, uint64_t serial, size_t group)
{
    return (struct target){
        .block = {serial, start, bytes, .kind = BLOCK_MAPPING, .origin = BLOCK_ZEROED},
        .group = (uint16_t)group};
}

/* One for each member of a crew. */
static struct measure measures[CREW_MOST_MEMBERS];

static void measure_targets(struct measure *measure, struct source *source, struct dtype dtype,
                            struct group *group, struct target *targets, size_t count)
{
    struct plan plan = plan_for(dtype);
    measure_begin(measure, source, &plan);
    measure_group(measure, group, targets, count);
}

/* Each pass over such a column reads the whole array, so its first rows must show promise. */
static void measure_column(struct interpreter *python, const struct ndarray *array,
                           struct head head, struct group *group)
{
    struct source *host = python->examination->source;
    struct column_source column = {
        {read_column, all_are_resident, .resize = host->resize, .has_pagemap = true},
        host,
        array,
        head};
    struct target *target = POOL_NEW(python->pool, struct target);
    uint64_t bytes = array->elements * array->dtype.size;
    uint64_t trial =
        TRIAL_ROWS * array->dtype.size < bytes ? TRIAL_ROWS * array->dtype.size : bytes;
    *target = target_of(PAGE_BYTES, trial, 0, 0);
    if (plan_for(array->dtype).element.kind != GUESS_TEXT)
        measure_targets(measures, &column.source, array->dtype, group, target, 1);
    *target = target_of(PAGE_BYTES, bytes, 0, 0);
    if (group->count && measure_redundant_bytes(group))
        measure_targets(measures, &column.source, array->dtype, group, target, 1);
    else
        *group =
            (struct group){target, 1, target, {1, bytes, bytes}, .figures.guess = {GUESS_TEXT, 1}};
    target->hash = 0;
    target->block.start = array->start;
}

static struct target *targets_of(struct interpreter *python, const struct datum *datum,
                                 size_t number)
{
    const struct ndarray *first = &datum->views.items[0]->array;
    struct target *targets = pool_allocate(python->pool, datum->views.count, sizeof *targets);
    for (size_t i = 0; i < datum->views.count; i++) {
        const struct view *view = datum->views.items[i];
        const struct block *block = &python->examination->origins.items[view->block->origin].record;
        targets[i] = target_of(view->array.start, view->array.elements * first->dtype.size,
                               block->serial, number);
        if (targets[i].block.bytes ==
            block->bytes) /* its marks tell what np.empty left unwritten */
            targets[i].block = *block;
    }
    return targets;
}

/* Dense data, which the members of a crew take in turn. */
struct task {
    struct dtype dtype;
    struct group *group;
    struct target *targets;
    size_t count;
    uint64_t bytes;
};

struct tasks {
    struct examination *examination;
    LIST(struct task) list;
    _Atomic size_t taken;
};

struct measurer {
    struct tasks *tasks;
    struct measure *measure;
};

static void *take_tasks(void *argument)
{
    const struct measurer *measurer = argument;
    struct tasks *tasks = measurer->tasks;
    for (size_t i;
         (i = tasks->taken++) < tasks->list.count && !examination_is_overdue(tasks->examination);) {
        const struct task *task = &tasks->list.items[i];
        measure_targets(measurer->measure, tasks->examination->source, task->dtype, task->group,
                        task->targets, task->count);
    }
    return NULL;
}

static int compare_tasks(const void *left, const void *right)
{
    return ORDER(((const struct task *)right)->bytes, ((const struct task *)left)->bytes);
}

/* Those that hold no references. */
static void measure_data(struct data *data, struct group *groups, size_t count)
{
    struct interpreter *python = data->python;
    struct tasks tasks = {.examination = python->examination};
    uint64_t all_bytes = 0;
    for (size_t i = 0; i < count && !examination_is_overdue(python->examination); i++) {
        const struct datum *datum = data->list.items[i];
        const struct ndarray *first = &datum->views.items[0]->array;
        uint64_t bytes = datum->views.count * first->elements * first->dtype.size; /* roughly */
        if (first->dtype.kind == 'O')
            continue;
        if (first->dense)
            *LIST_ADD(python->pool, tasks.list) = (struct task){
                first->dtype, &groups[i], targets_of(python, datum, i), datum->views.count, bytes};
        else
            measure_column(python, first, (struct head){0}, &groups[i]);
        all_bytes += first->dense ? bytes : 0;
    }
    LIST_SORT(tasks.list, compare_tasks);
    struct measurer measurers[CREW_MOST_MEMBERS];
    for (size_t i = 0; i < COUNT_OF(measurers); i++)
        measurers[i] = (struct measurer){&tasks, &measures[i]};
    crew_run(take_tasks, measurers, crew_size(python->examination, all_bytes), sizeof *measurers);
}

/* ---- Writing */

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
    struct plan plan = plan_for(view->array.dtype);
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
        plan_for(table.dtype).element.kind == GUESS_TEXT)
        return false;
    const struct reading *reading =
        &whole->figures.readings[__builtin_ctzl(whole->figures.guess.width)];
    if (reading->open &&
        (reading->repetitive || statistics_may_be_narrow(reading, table.dtype.size)))
        return false;
    struct group *groups = pool_allocate(python->pool, table.shape[1], sizeof *groups);
    size_t head_bytes = TRIAL_ROWS * table.shape[1] * table.dtype.size;
    struct head head = {table.start, head_bytes, pool_malloc(head_bytes)};
    if (!objects_read(python, head.copy, head.start, head.bytes))
        head.bytes = 0;
    bool any = false;
    for (uint64_t i = 0; i < table.shape[1]; i++) {
        view.array = numpy_column(&table, 1, i);
        measure_column(python, &view.array, head, &groups[i]);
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

static void write_references(struct interpreter *python, struct datum *datum)
{
    uint64_t rows = 0;
    datum->site = site_of_references(python, datum);
    if (datum->site == EXAMINED_NO_SITE)
        return;
    LIST_EACH (view, datum->views)
        rows += (*view)->array.elements;
    json_t *record = records_begin(python, datum->views.items[0], datum->site),
           *objects = json_array();
    records_set_total(record, datum->views.count, rows * sizeof(uintptr_t));
    for (size_t site = 0; datum->object_bytes && site <= python->examination->site_count; site++)
        if (datum->object_bytes[site])
            json_array_append_new(objects,
                                  json_pack("{so sI}", "site",
                                            site < python->examination->site_count
                                                ? json_integer((json_int_t)site)
                                                : json_null(),
                                            "bytes", (json_int_t)datum->object_bytes[site]));
    json_object_set_new(record, "objects", objects);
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
    measure_data(data, groups, count);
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
