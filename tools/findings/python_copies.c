#include "findings/python_copies.h"

#include "findings/dialect.h"
#include "symbols/python.h"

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
    LIST_EACH (breakdown, origin->breakdowns)
        if ((*breakdown)->listing->snapshot == snapshot)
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

void python_copies_link(struct splitter *splitter)
{
    const struct scan_records *scan = splitter->scan;
    LIST_EACH (contents, scan->contents)
        link_by_hash(splitter, *contents);
    LIST_EACH (snapshot, scan->snapshots)
        LIST_EACH (listing, (*snapshot)->sites)
            link_listing(splitter, &(*listing)->object);
}
