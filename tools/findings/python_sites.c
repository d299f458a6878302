/*
 * Only some snapshots are examined. In the others, a site that the library listed is divided as it
 * was in the nearest one that was. Copies that a column went through on its way count as that
 * column, since they shrink with it.
 */
#include "findings/python_sites.h"

#include <math.h>

#include "findings/python_advice.h"
#include "findings/python_copies.h"
#include "findings/python_joins.h"
#include "symbols/python.h"

enum { LEAST_COPY_PARTS = 16 }; /* of RSS: a reader leaves a few blocks behind */
enum { FIRST_ITEM = 1 << 20 };  /* above the numbers of the library's contents */

/* ---- Names */

/* A temporary has the result beside it by the time that it is freed. */
static bool is_alone_on_its_line(const struct python_data *data)
{
    const struct live_site *listing = data->shares.items->listing;
    const struct context *context = listing->object.context;
    if (!python_titles(context))
        return false;
    LIST_EACH (other, listing->snapshot->sites) {
        const struct context *its = (*other)->object.context;
        if (*other != listing && python_titles(its) && its->own->line == context->own->line &&
            its->own->file == context->own->file &&
            (*other)->total.resident_bytes >= listing->total.resident_bytes / 16)
            return false;
    }
    return listing->total.blocks == 1;
}

/* Data goes by the last name that it had, which is most often that in the outermost scope. */
static void name_data(struct splitter *splitter)
{
    struct table by_address = {0};
    for (size_t i = splitter->scan->python.count; i-- > 0;) {
        struct python_data *data = splitter->scan->python.items[i];
        void **slot =
            table_slot(&splitter->scratch, &by_address, &data->address, sizeof data->address);
        const struct python_data *later = *slot;
        if (later && is_same(data, later) && later->variable) {
            data->variable = later->variable;
            data->column = later->column;
            data->form = later->form;
        }
        *slot = data;
        data->is_result = is_alone_on_its_line(data);
        struct object *object = &data->contents->object;
        *object = data->shares.items->listing->object;
        object->typed = NULL;
        object->python = data;
        object->name = data->variable
                           ? model_string(splitter->model,
                                          pool_format(&splitter->scratch, "%s%s", data->variable,
                                                      data->column ? data->column : ""))
                           : NULL;
        if (data->form != PYTHON_OBJECTS)
            object->bytes = data->shares.items->bytes;
        if (data->form == PYTHON_ARROW_COLUMN) /* its mapping is that of whatever came first */
            *object =
                (struct object){OBJECT_HEAP, object->bytes, .name = object->name, .python = data};
    }
}

static void place_arrow_columns(struct splitter *splitter)
{
    LIST_EACH (column, splitter->scan->python)
        for (size_t i = 0;
             (*column)->form == PYTHON_ARROW_COLUMN && i < splitter->scan->python.count; i++) {
            const struct python_data *other = splitter->scan->python.items[i];
            if (other->form == PYTHON_COLUMN && other->variable == (*column)->variable &&
                other->contents->snapshot == (*column)->contents->snapshot &&
                python_is_in_reader(object_of(other)->context))
                (*column)->contents->object.context = object_of(other)->context;
        }
}

/* ---- Breakdowns */

static bool is_named(const struct breakdown *breakdown)
{
    return 2 * breakdown->named_bytes > breakdown->listing->total.resident_bytes;
}

static void add_share(struct splitter *splitter, const struct python_data *data,
                      const struct python_share *share)
{
    void **slot =
        table_slot(&splitter->scratch, &splitter->breakdowns, &share->listing, sizeof(void *));
    struct origin *origin = origin_of(splitter, &share->listing->object);
    if (!*slot)
        *slot = *LIST_ADD(&splitter->scratch, origin->breakdowns) =
            POOL_NEW(&splitter->scratch, struct breakdown);
    struct breakdown *breakdown = *slot;
    breakdown->listing = share->listing;
    *LIST_ADD(&splitter->scratch, breakdown->parts) =
        (struct part){data, share->bytes, share == data->shares.items};
    breakdown->bytes += share->bytes;
    breakdown->named_bytes += data->variable ? share->bytes : 0;
    origin->has_names |= is_named(breakdown);
}

/* One that came before the names gives way to those that have them. */
static bool counts(const struct origin *origin, const struct breakdown *breakdown)
{
    return !origin->copied.count && (is_named(breakdown) || !origin->has_names);
}

static const struct breakdown *nearest_breakdown(const struct origin *origin, double time_ms)
{
    const struct breakdown *nearest = NULL;
    LIST_EACH (each, origin->breakdowns)
        if (counts(origin, *each) &&
            (!nearest || fabs((*each)->listing->snapshot->time_ms - time_ms) <
                             fabs(nearest->listing->snapshot->time_ms - time_ms)))
            nearest = *each;
    return nearest;
}

/* ---- Rewriting */

static uint64_t scaled(uint64_t bytes, double scale)
{
    return (uint64_t)fmin((double)bytes * scale + 0.5, 0x1p56);
}

/*
 * Arrow's allocator keeps the buffers that a column outgrew. Those doubled each time, so together
 * they are no larger than it is.
 */
static double growth_in_pool(const struct breakdown *breakdown)
{
    uint64_t live = breakdown->parts.items->data->pool_bytes,
             resident = breakdown->listing->total.resident_bytes;
    return live < resident ? 1 + fmin(1, (double)(resident - live) / (double)(breakdown->bytes + 1))
                           : 1;
}

/* The parts of so many bytes of an object, each to be scaled; there may be none. */
static part_list parts_of(struct splitter *splitter, const struct object *object, double time_ms,
                          uint64_t bytes, double *scale)
{
    const struct origin *origin = origin_of(splitter, object);
    const struct breakdown *breakdown = nearest_breakdown(origin, time_ms);
    double whole =
        breakdown ? fmax((double)breakdown->listing->total.resident_bytes, (double)breakdown->bytes)
                  : 0;
    LIST_EACH (part, origin->copied)
        whole += (double)part->bytes;
    double growth = breakdown ? growth_in_pool(breakdown) : 1;
    bool has_copies = !breakdown || (python_is_in_reader(object->context) &&
                                     breakdown->parts.items->data->form != PYTHON_ARROW_COLUMN);
    *scale = growth * fmin((double)bytes / fmax(whole, 1), has_copies ? INFINITY : 1);
    return breakdown ? breakdown->parts : origin->copied;
}

/* By the command, or by the library in a snapshot that was not examined. */
static bool was_read_in(const struct snapshot *snapshot, const struct python_data *data)
{
    LIST_EACH (contents, snapshot->contents)
        if ((*contents)->object.python == data)
            return true;
    return data->contents->snapshot == snapshot;
}

/* While a reader still holds the columns apart, the block that joins them is one copy too many. */
static bool is_reading(struct splitter *splitter, const struct snapshot *snapshot)
{
    LIST_EACH (listing, snapshot->sites)
        if (origin_of(splitter, &(*listing)->object)->copied.count &&
            python_is_in_reader((*listing)->object.context) && !is_arena(&(*listing)->object) &&
            (*listing)->total.resident_bytes >= snapshot->rss_bytes / LEAST_COPY_PARTS)
            return true;
    return false;
}

static void split_listing(struct splitter *splitter, struct snapshot *snapshot,
                          const struct live_site *listing, bool in_reader)
{
    struct pool *pool = &splitter->model->pool;
    struct live_site rest = *listing;
    double scale;
    part_list parts = parts_of(splitter, &listing->object, snapshot->time_ms,
                               listing->total.resident_bytes, &scale);
    bool is_copy = origin_of(splitter, &listing->object)->copied.count;
    site_pieces pieces = {0};
    LIST_EACH (part, parts) {
        const struct contents *contents = part->data->contents;
        uint64_t bytes = scaled(part->bytes, scale);
        bytes = bytes < rest.total.resident_bytes ? bytes : rest.total.resident_bytes;
        struct live_site *site = POOL_NEW(pool, struct live_site);
        *site = (struct live_site){
            snapshot,
            contents->object,
            contents->block,
            {part->is_own && !is_copy ? contents->total.blocks : 0,
             part->is_own && !is_copy ? bytes + contents->untouched_bytes : bytes, bytes},
            .read_bytes = !is_copy && was_read_in(snapshot, part->data) ? bytes : 0};
        *LIST_ADD(pool, snapshot->sites) = *LIST_ADD(&splitter->scratch, pieces) = site;
        rest.total.resident_bytes -= bytes;
        rest.total.bytes -=
            site->total.bytes < rest.total.bytes ? site->total.bytes : rest.total.bytes;
    }
    if (in_reader && python_is_in_join(listing->object.context))
        python_joins_spare(&splitter->scratch, pieces);
    if (!parts.count) {
        *LIST_ADD(pool, snapshot->sites) = listing;
    } else if (rest.total.resident_bytes >= BLOCK_LARGE_BYTES) {
        if (listing->estimated) { /* of many small blocks, which went with their bytes */
            double share =
                (double)rest.total.resident_bytes / (double)listing->total.resident_bytes;
            rest.total.blocks = scaled(rest.total.blocks, share);
            rest.overhead_bytes = scaled(rest.overhead_bytes, share);
        }
        rest.read_bytes = rest.read_bytes < rest.total.resident_bytes ? rest.read_bytes
                                                                      : rest.total.resident_bytes;
        *LIST_ADD(pool, snapshot->sites) =
            memcpy(POOL_NEW(pool, struct live_site), &rest, sizeof rest);
    }
}

static void split_idle(struct splitter *splitter, const struct idle_block *idle)
{
    struct pool *pool = &splitter->model->pool;
    double scale;
    part_list parts =
        parts_of(splitter, &idle->object, idle->since_ms, idle->resident_bytes, &scale);
    if (!parts.count)
        *LIST_ADD(pool, splitter->scan->idle) = idle;
    /* Which of a site's blocks it was can be told only by its size. */
    const struct breakdown *breakdown =
        nearest_breakdown(origin_of(splitter, &idle->object), idle->since_ms);
    if (!breakdown || breakdown->listing->total.blocks > 1)
        return;
    LIST_EACH (part, parts) {
        struct idle_block *piece = POOL_NEW(pool, struct idle_block);
        *piece = *idle;
        piece->object = *object_of(part->data);
        piece->resident_bytes = scaled(part->bytes, scale);
        *LIST_ADD(pool, splitter->scan->idle) = piece;
    }
}

/*
 * The library's look at one whole array is evidence on that array, of values that came later too.
 */
static const struct python_data *data_read_by(const struct contents *contents, part_list parts)
{
    LIST_EACH (part, parts) {
        const struct python_data *data = part->data;
        const struct content_figures *guess = &contents->figures;
        if (part->is_own && data->kind != 'O' && data->form != PYTHON_ARRAY_COLUMN &&
            data->contents->total.bytes == contents->total.bytes &&
            data->contents->snapshot != contents->snapshot &&
            (parts.count == 1 || data->block == contents->block) &&
            (guess->kind == CONTENT_BLANK ||
             (data->kind == 'f' ? guess->kind == CONTENT_FLOAT && guess->size == data->element.size
                                : guess->kind != CONTENT_TEXT)))
            return data;
    }
    return NULL;
}

/* No advice could be taken on the interpreter's tables and arenas, or a package's temporaries. */
static bool is_internal(const struct contents *contents, bool was_examined)
{
    const struct context *context = contents->object.context;
    return python_titles(context) &&
           (is_arena(&contents->object) || python_is_import(context) ||
            (was_examined && python_is_inside_package(&contents->object)) ||
            (context->stack.items->python &&
             (contents->figures.kind == CONTENT_POINTER || contents->figures.columns.count)));
}

/* What stands in place of the library's contents: themselves, a typed copy, or NULL. */
static const struct contents *retype(struct splitter *splitter, const struct contents *contents)
{
    const struct origin *origin = origin_of(splitter, &contents->object);
    const struct breakdown *breakdown = nearest_breakdown(origin, contents->time_ms);
    part_list parts = breakdown ? breakdown->parts : origin->copied;
    if (!parts.count || (breakdown && parts.items->data->form == PYTHON_ARRAY &&
                         2 * breakdown->bytes < breakdown->listing->total.resident_bytes))
        return is_internal(contents, splitter->scan->python.count) ||
                       (is_arena(&contents->object) && splitter->scan->python.count)
                   ? NULL
                   : contents;
    const struct python_data *data = data_read_by(contents, parts);
    const struct breakdown *own =
        breakdown && breakdown->listing->snapshot == contents->snapshot ? breakdown : NULL;
    if (!data || own || !breakdown)
        return NULL;
    struct contents *typed = POOL_NEW(&splitter->model->pool, struct contents);
    *typed = *contents;
    typed->object = *object_of(data);
    return typed;
}

static int compare_times(const void *left, const void *right)
{
    const struct contents *a = *(const struct contents *const *)left;
    const struct contents *b = *(const struct contents *const *)right;
    if (a->time_ms != b->time_ms)
        return ORDER(a->time_ms, b->time_ms);
    size_t first = a->snapshot ? a->snapshot->index : SIZE_MAX,
           second = b->snapshot ? b->snapshot->index : SIZE_MAX;
    return first != second ? ORDER(first, second) : ORDER(a->item, b->item);
}

/* The library counts only what it reads itself, and may have read some of the same. */
static void note_inspected(struct snapshot *snapshot)
{
    uint64_t bytes = 0;
    LIST_EACH (site, snapshot->sites)
        bytes += (*site)->read_bytes;
    if (bytes > snapshot->inspected_bytes && bytes <= snapshot->rss_bytes)
        snapshot->inspected_bytes = bytes;
}

static void rewrite_contents(struct splitter *splitter)
{
    struct scan_records *scan = splitter->scan;
    struct pool *pool = &splitter->model->pool;
    size_t count = scan->contents.count;
    scan->contents.count = 0;
    for (size_t i = 0; i < count; i++)
        if ((scan->contents.items[scan->contents.count] =
                 retype(splitter, scan->contents.items[i])))
            scan->contents.count++;
    if (scan->contents.count == count && !scan->python.count)
        return;
    LIST_EACH (each, scan->python) {
        struct python_data *data = *each;
        const struct live_site *listing = data->shares.items->listing;
        struct contents *contents = data->contents;
        if ((data->form != PYTHON_OBJECTS && python_is_inside_package(&contents->object)) ||
            !counts(origin_of(splitter, &listing->object),
                    table_find(&splitter->breakdowns, &listing, sizeof(void *))))
            continue;
        contents->item = FIRST_ITEM + (contents->item < FIRST_ITEM ? contents->item : FIRST_ITEM);
        contents->original_item += FIRST_ITEM;
        if (contents->total.bytes == listing->object.bytes) /* so that its activity is known */
            contents->block = data->block;
        if (data->repeats.count) {
            contents->copies = (struct block_total){.resident_bytes = python_advice_saving(data)};
            contents->original_item = MODEL_UNKNOWN;
            contents->estimated = data->repeats.estimated;
        }
        *LIST_ADD(pool, scan->contents) = contents;
    }
    LIST_SORT(scan->contents, compare_times);
    LIST_EACH (snapshot, scan->snapshots)
        (*snapshot)->contents.count = 0;
    LIST_EACH (contents, scan->contents)
        if ((*contents)->snapshot)
            *LIST_ADD(pool, scan->snapshots.items[(*contents)->snapshot->index]->contents) =
                *contents;
}

static void split_process(struct splitter *splitter)
{
    struct scan_records *scan = splitter->scan;
    name_data(splitter);
    place_arrow_columns(splitter);
    LIST_EACH (data, scan->python)
        LIST_EACH (share, (*data)->shares)
            if (share->listing)
                add_share(splitter, *data, share);
    python_copies_link(splitter);
    rewrite_contents(splitter);
    LIST_EACH (snapshot, scan->snapshots) {
        __typeof__((*snapshot)->sites) listings = (*snapshot)->sites;
        bool in_reader = is_reading(splitter, *snapshot);
        memset(&(*snapshot)->sites, 0, sizeof listings);
        LIST_EACH (listing, listings)
            split_listing(splitter, *snapshot, *listing, in_reader);
        if (scan->python.count)
            note_inspected(*snapshot);
    }
    __typeof__(scan->idle) idle = scan->idle;
    memset(&scan->idle, 0, sizeof idle);
    LIST_EACH (block, idle)
        split_idle(splitter, *block);
    scan->python.count = 0;
}

void python_sites_apply(struct model *model)
{
    bool has_python = false;
    LIST_EACH (context, model->contexts)
        has_python |= python_titles(*context);
    LIST_EACH (process, model->processes) {
        struct splitter splitter = {.model = model, .scan = (*process)->scan};
        if (splitter.scan && (has_python || splitter.scan->python.count))
            split_process(&splitter);
        pool_release(&splitter.scratch);
    }
}
