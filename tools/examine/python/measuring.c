#include "examine/python/measuring.h"

#include <stdatomic.h>

#include "base/crew.h"

/* ---- A column whose elements lie apart, as a source in which they follow each other */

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

struct plan measuring_plan(struct dtype dtype)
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
    struct plan plan = measuring_plan(dtype);
    measure_begin(measure, source, &plan);
    measure_group(measure, group, targets, count);
}

void measuring_column(struct interpreter *python, const struct ndarray *array, struct head head,
                      struct group *group)
{
    struct source *host = python->examination->source;
    struct column_source column = {
        {read_column, all_are_resident, .resize = host->resize, .has_pagemap = true},
        host,
        array,
        head};
    struct target *target = POOL_NEW(python->pool, struct target);
    uint64_t bytes = array->elements * array->dtype.size;
    uint64_t trial = MEASURING_TRIAL_ROWS * array->dtype.size < bytes
                         ? MEASURING_TRIAL_ROWS * array->dtype.size
                         : bytes;
    *target = target_of(PAGE_BYTES, trial, 0, 0);
    if (measuring_plan(array->dtype).element.kind != GUESS_TEXT)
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

void measuring_data(struct data *data, struct group *groups, size_t count)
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
            measuring_column(python, first, (struct head){0}, &groups[i]);
        all_bytes += first->dense ? bytes : 0;
    }
    LIST_SORT(tasks.list, compare_tasks);
    struct measurer measurers[CREW_MOST_MEMBERS];
    for (size_t i = 0; i < COUNT_OF(measurers); i++)
        measurers[i] = (struct measurer){&tasks, &measures[i]};
    crew_run(take_tasks, measurers, examination_crew_size(python->examination, all_bytes),
             sizeof *measurers);
}
