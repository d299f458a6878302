/*
 * Only some snapshots are examined. In the others, a site that the library listed is divided as it
 * was in the nearest one that was. Copies that a column went through on its way count as that
 * column, since they shrink with it.
 */
#include "findings/python_sites.h"

#include <math.h>

#include "findings/python_advice.h"
#include "findings/python_joins.h"
#include "measure/python.h"
#include "symbols/python.h"

enum { FIRST_ITEM = 1 << 20 }; /* above the numbers of the library's contents */

struct part {
    const struct python_data *data;
    uint64_t bytes;
    bool is_own; /* its elements, and not objects that they refer to */
};

typedef LIST(struct part) part_list;

/* What one examination found in a site of the library's. */
struct division {
    const struct live_site *listing;
    part_list parts;
    uint64_t bytes, named_bytes;
};

struct origin {
    LIST(struct division *) divisions;
    bool has_names;
    part_list copied; /* what it holds passing copies of; its divisions are then void */
};

struct splitter {
    struct model *model;
    struct pool scratch;
    struct scan_records *scan;
    struct table origins, divisions;
};

static struct origin *origin_of(struct splitter *splitter, const struct object *object)
{
    const uintptr_t key[] = {(uintptr_t)object->context,
                             (uintptr_t)object->variable,
                             (uintptr_t)object->name,
                             object->merged,
                             object->kind,
                             object->bytes < BLOCK_LARGE_BYTES};
    void **slot = table_slot(&splitter->scratch, &splitter->origins, key, sizeof key);
    return *slot = *slot ? *slot : POOL_NEW(&splitter->scratch, struct origin);
}

static bool is_arena(const struct object *object)
{
    return object->kind == OBJECT_MAPPED && object->bytes == PYTHON_ARENA_BYTES;
}

static const struct object *object_of(const struct python_data *data)
{
    return &data->contents->object;
}

static bool is_same(const struct python_data *a, const struct python_data *b)
{
    return a->form != PYTHON_OBJECTS && a->address == b->address && a->block == b->block &&
           a->element.name == b->element.name && a->shares.items->bytes == b->shares.items->bytes;
}

/* ---- Names */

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

/* ---- Divisions */

static bool is_named(const struct division *division)
{
    return 2 * division->named_bytes > division->listing->total.resident_bytes;
}

static void add_share(struct splitter *splitter, const struct python_data *data,
                      const struct python_share *share)
{
    void **slot =
        table_slot(&splitter->scratch, &splitter->divisions, &share->listing, sizeof(void *));
    struct origin *origin = origin_of(splitter, &share->listing->object);
    if (!*slot)
        *slot = *LIST_ADD(&splitter->scratch, origin->divisions) =
            POOL_NEW(&splitter->scratch, struct division);
    struct division *division = *slot;
    division->listing = share->listing;
    *LIST_ADD(&splitter->scratch, division->parts) =
        (struct part){data, share->bytes, share == data->shares.items};
    division->bytes += share->bytes;
    division->named_bytes += data->variable ? share->bytes : 0;
    origin->has_names |= is_named(division);
}

/* One that came before the names gives way to those that have them. */
static bool counts(const struct origin *origin, const struct division *division)
{
    return !origin->copied.count && (is_named(division) || !origin->has_names);
}

static const struct division *nearest_division(const struct origin *origin, double time_ms)
{
    const struct division *nearest = NULL;
    LIST_EACH (each, origin->divisions)
        if (counts(origin, *each) &&
            (!nearest || fabs((*each)->listing->snapshot->time_ms - time_ms) <
                             fabs(nearest->listing->snapshot->time_ms - time_ms)))
            nearest = *each;
    return nearest;
}

/* ---- Passing copies */

/* An array without a name that equals a later column is where that column's dtype was chosen. */
static void link_by_hash(struct splitter *splitter, const struct contents *contents)
{
    struct origin *origin = origin_of(splitter, &contents->object);
    if (origin->has_names || contents->total.blocks != 1 || contents->hashes.count != 1 ||
        contents->object.merged || !python_titles(contents->object.context) ||
        python_is_in_reader(contents->object.context))
        return;
    LIST_EACH (each, splitter->scan->python) {
        struct python_data *data = *each;
        if (data->form != PYTHON_COLUMN || !data->contents->hashes.count ||
            data->contents->hashes.items->hash != contents->hashes.items->hash ||
            data->block <= contents->block ||
            (origin->copied.count && !is_same(data, origin->copied.items->data)))
            continue;
        if (!origin->copied.count)
            *LIST_ADD(&splitter->scratch, origin->copied) =
                (struct part){data, contents->total.bytes, true};
        if (!data->is_placed_at_copy)
            LIST_EACH (other, splitter->scan->python)
                if (is_same(data, *other)) {
                    (*other)->contents->object.context = contents->object.context;
                    (*other)->is_placed_at_copy = true;
                }
    }
}

static bool is_same_line(const struct context *a, const struct context *b)
{
    return python_titles(a) && python_titles(b) && a->own->file == b->own->file &&
           a->own->line == b->own->line;
}

static bool was_examined_in(const struct origin *origin, const struct snapshot *snapshot)
{
    LIST_EACH (division, origin->divisions)
        if ((*division)->listing->snapshot == snapshot)
            return true;
    return false;
}

/*
 * One line's arenas can be listed under several contexts, as when light ones are merged. The last
 * arena that a line began proves nothing: the next line fills it.
 */
static void link_arenas(struct splitter *splitter, const struct object *object)
{
    struct origin *origin = origin_of(splitter, object);
    LIST_EACH (data, splitter->scan->python)
        LIST_EACH (share, (*data)->shares)
            if (!origin->has_names && !origin->copied.count && (*data)->variable &&
                share->listing && is_arena(&share->listing->object) &&
                is_same_line(object->context, share->listing->object.context) &&
                2 * share->bytes > share->listing->total.resident_bytes &&
                share->bytes > PYTHON_ARENA_BYTES &&
                !was_examined_in(origin, share->listing->snapshot))
                *LIST_ADD(&splitter->scratch, origin->copied) =
                    (struct part){*data, share->bytes, false};
}

/* read_csv and its like parse a file in pieces, and join those, all in the columns' dtypes. */
static void link_to_reader(struct splitter *splitter, const struct object *object)
{
    struct origin *origin = origin_of(splitter, object);
    if (origin->has_names || origin->copied.count || !python_is_in_reader(object->context) ||
        dialect_of_context(object->context) != DIALECT_NUMPY)
        return;
    for (size_t i = splitter->scan->python.count; i-- > 0;) {
        const struct python_data *data = splitter->scan->python.items[i];
        const struct context *context = object_of(data)->context;
        if (python_is_column(data) && is_same_line(context, object->context) && data->shape.count &&
            (!origin->copied.count ||
             origin->copied.items->data->contents->snapshot == data->contents->snapshot))
            *LIST_ADD(&splitter->scratch, origin->copied) =
                (struct part){data, data->shape.items[0] * data->element.size, true};
    }
}

/* A column of objects is first a list, which has up to an eighth to spare, and arrays of that. */
static void link_to_objects(struct splitter *splitter, const struct object *object)
{
    struct origin *origin = origin_of(splitter, object);
    if (origin->has_names || origin->copied.count || !python_titles(object->context) ||
        (dialect_of_context(object->context) == DIALECT_NUMPY &&
         !python_is_in_pandas(object->context)))
        return;
    LIST_EACH (data, splitter->scan->python) {
        uint64_t bytes = (*data)->shares.items->bytes;
        if ((*data)->form == PYTHON_COLUMN && (*data)->kind == 'O' && !origin->copied.count &&
            is_same_line(object_of(*data)->context, object->context) && object->bytes >= bytes &&
            object->bytes <= bytes + bytes / 8 + BLOCK_LARGE_BYTES &&
            !was_examined_in(origin, (*data)->contents->snapshot))
            *LIST_ADD(&splitter->scratch, origin->copied) = (struct part){*data, bytes, true};
    }
}

static void link_listing(struct splitter *splitter, const struct object *object)
{
    if (is_arena(object)) {
        link_arenas(splitter, object);
    } else {
        link_to_reader(splitter, object);
        link_to_objects(splitter, object);
    }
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
static double growth_in_pool(const struct division *division)
{
    uint64_t live = division->parts.items->data->pool_bytes,
             resident = division->listing->total.resident_bytes;
    return live < resident ? 1 + fmin(1, (double)(resident - live) / (double)(division->bytes + 1))
                           : 1;
}

/* The parts of so many bytes of an object, each to be scaled; there may be none. */
static part_list parts_of(struct splitter *splitter, const struct object *object, double time_ms,
                          uint64_t bytes, double *scale)
{
    const struct origin *origin = origin_of(splitter, object);
    const struct division *division = nearest_division(origin, time_ms);
    double whole =
        division ? fmax((double)division->listing->total.resident_bytes, (double)division->bytes)
                 : 0;
    LIST_EACH (part, origin->copied)
        whole += (double)part->bytes;
    double growth = division ? growth_in_pool(division) : 1;
    bool has_copies = !division || (python_is_in_reader(object->context) &&
                                    division->parts.items->data->form != PYTHON_ARROW_COLUMN);
    *scale = growth * fmin((double)bytes / fmax(whole, 1), has_copies ? INFINITY : 1);
    return division ? division->parts : origin->copied;
}

/* By the command, or by the library in a snapshot that was not examined. */
static bool was_read_in(const struct snapshot *snapshot, const struct python_data *data)
{
    LIST_EACH (contents, snapshot->contents)
        if ((*contents)->object.python == data)
            return true;
    return data->contents->snapshot == snapshot;
}

static void split_listing(struct splitter *splitter, struct snapshot *snapshot,
                          const struct live_site *listing)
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
    if (is_copy && python_is_in_join(listing->object.context))
        python_joins_spare(&splitter->scratch, pieces);
    if (!parts.count) {
        *LIST_ADD(pool, snapshot->sites) = listing;
    } else if (rest.total.resident_bytes >= BLOCK_LARGE_BYTES) {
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
    const struct division *division =
        nearest_division(origin_of(splitter, &idle->object), idle->since_ms);
    if (!division || division->listing->total.blocks > 1)
        return;
    LIST_EACH (part, parts) {
        struct idle_block *piece = POOL_NEW(pool, struct idle_block);
        *piece = *idle;
        piece->object = *object_of(part->data);
        piece->resident_bytes = scaled(part->bytes, scale);
        *LIST_ADD(pool, splitter->scan->idle) = piece;
    }
}

/* The library's look at one whole array is evidence on that array, of values that came later too.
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
    const struct division *division = nearest_division(origin, contents->time_ms);
    part_list parts = division ? division->parts : origin->copied;
    if (!parts.count || (division && parts.items->data->form == PYTHON_ARRAY &&
                         2 * division->bytes < division->listing->total.resident_bytes))
        return is_internal(contents, splitter->scan->python.count) ||
                       (is_arena(&contents->object) && splitter->scan->python.count)
                   ? NULL
                   : contents;
    const struct python_data *data = data_read_by(contents, parts);
    const struct division *own =
        division && division->listing->snapshot == contents->snapshot ? division : NULL;
    if (!data || own || !division)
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
                    table_find(&splitter->divisions, &listing, sizeof(void *))))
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
    LIST_EACH (contents, scan->contents)
        link_by_hash(splitter, *contents);
    LIST_EACH (snapshot, scan->snapshots)
        LIST_EACH (listing, (*snapshot)->sites)
            link_listing(splitter, &(*listing)->object);
    rewrite_contents(splitter);
    LIST_EACH (snapshot, scan->snapshots) {
        __typeof__((*snapshot)->sites) listings = (*snapshot)->sites;
        memset(&(*snapshot)->sites, 0, sizeof listings);
        LIST_EACH (listing, listings)
            split_listing(splitter, *snapshot, *listing);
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
