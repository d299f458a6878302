/*
 * Lists pymalloc's arenas. Before their census, columns and lists mark the objects that they refer
 * to, so that millions of strings need no read of their own.
 */
#include <stdlib.h>

#include "examine/python/census.h"
#include "examine/python/makers.h"
#include "watch/remote.h"

enum { REFERENCES_AT_ONCE = 8192, MOST_STRAYS = 1 << 18, LEAST_LISTED_BYTES = 64 << 10 };

struct heap {
    struct data *data;
    struct interpreter *python;
    arena_list arenas;
    LIST(struct stray) strays;
    struct table last_strays; /* by address: one's place among them, from 1 */
};

/* ---- Marking */

static int compare_to_arena(const void *key, const void *item)
{
    uintptr_t address = *(const uintptr_t *)key, start = ((const struct arena *)item)->start;
    return address < start ? -1 : address - start >= ARENA_BYTES;
}

/* False if another object or datum has the mark, or memory is short. */
static bool mark_in_arena(struct arena *arena, uint32_t number, uintptr_t object)
{
    size_t place = (object - arena->start) / ARENA_MARK_BYTES;
    bool half = census_half_of(object);
    if (number > MARK_MOST_DATA ||
        (!arena->marks && !(arena->marks = calloc(ARENA_MARKS, sizeof *arena->marks))))
        return false;
    struct mark *mark = &arena->marks[place];
    if (!mark->datum) {
        *mark = (struct mark){number & MARK_MOST_DATA, half};
        return true;
    }
    if (mark->datum != number || mark->half != half ||
        (!arena->more_references &&
         !(arena->more_references = calloc(ARENA_MARKS, sizeof *arena->more_references))))
        return false;
    arena->more_references[place]++;
    return true;
}

/* What cannot be marked is a stray. Those of this datum start at `first`. */
static void mark_object(struct heap *heap, uint32_t number, size_t first, uintptr_t object,
                        struct arena **last)
{
    struct pool *pool = heap->python->pool;
    if (!*last || object - (*last)->start >= ARENA_BYTES)
        *last = bsearch(&object, heap->arenas.items, heap->arenas.count, sizeof **last,
                        compare_to_arena);
    if (*last && mark_in_arena(*last, number, object))
        return;
    void **slot = table_slot(pool, &heap->last_strays, &object, sizeof object);
    if ((size_t)*slot <= first) {
        *LIST_ADD(pool, heap->strays) = (struct stray){object, .is_taken = *slot};
        *slot = (void *)heap->strays.count;
    }
    heap->strays.items[(size_t)*slot - 1].references++;
}

/* False if they cannot be read, or too many are strays. */
static bool mark_array(struct heap *heap, uint32_t number, size_t first,
                       const struct ndarray *array)
{
    static uintptr_t references[REFERENCES_AT_ONCE];
    struct arena *last = NULL;
    bool is_deep = heap->python->examination->effort_blocks == UINT64_MAX;
    size_t words = array->dense ? 1 : (size_t)array->strides[0] / 8,
           at_once = REFERENCES_AT_ONCE / words;
    for (uint64_t done = 0; done < array->elements; done += at_once) {
        uint64_t count = array->elements - done < at_once ? array->elements - done : at_once;
        if ((heap->strays.count - first > MOST_STRAYS && !is_deep) ||
            !objects_read(heap->python, references, array->start + 8 * words * done,
                          8 * (words * (count - 1) + 1)))
            return false;
        for (size_t i = 0; i < count; i++)
            if (references[i * words] || array->dense)
                mark_object(heap, number, first, references[i * words], &last);
    }
    return true;
}

/* If it gives up, the datum has no values. */
static void mark_references(struct heap *heap, uint32_t number)
{
    struct datum *datum = heap->data->list.items[number - 1];
    size_t first = heap->strays.count;
    LIST_EACH (view, datum->views)
        datum->unread = datum->unread || !mark_array(heap, number, first, &(*view)->array);
    if (!datum->unread && heap->strays.count > first)
        strays_add(heap->python, datum, heap->strays.items + first, heap->strays.count - first);
}

/* ---- Listing */

static bool is_import(struct source *source, context_id context)
{
    struct module_place place = remote_place(source, source->read_frame(source, context).point);
    json_t *frame = place.module_id ? NULL : remote_place_record(source, &place);
    const char *function = json_string_value(json_object_get(frame, "function"));
    bool found = function && !strcmp(function, PYTHON_IMPORT);
    json_decref(frame);
    return found;
}

static void list_arenas(struct heap *heap)
{
    const struct examination *examination = heap->python->examination;
    context_id last_context = 0;
    bool was_import = false;
    LIST_EACH (block, examination->blocks) {
        const struct block_origin_facts *origin = &examination->origins.items[block->origin];
        struct {
            struct pool_header header;
            uintptr_t object[2];
        } first;
        if (!python_is_arena(&origin->record) ||
            !objects_read(heap->python, &first, block->start + -block->start % ARENA_POOL_BYTES,
                          sizeof first) ||
            first.header.size_class >= ARENA_SIZE_CLASSES ||
            first.header.last_offset !=
                ARENA_POOL_BYTES - (first.header.size_class + 1) * ARENA_ALIGNMENT)
            continue;
        if (origin->record.context != last_context)
            was_import = is_import(examination->source, last_context = origin->record.context);
        uint16_t site = origin->site;
        bool is_text = census_is_text(objects_type_at(heap->python, first.object[1]));
        *LIST_ADD(heap->python->pool, heap->arenas) =
            (struct arena){block->start,
                           site == EXAMINED_NO_SITE ? (uint16_t)examination->site_count : site,
                           was_import,
                           .first_kind = census_kind_of(first.header.size_class, is_text),
                           .serial = origin->record.serial,
                           .resident_bytes = origin->resident_bytes};
    }
}

static void write_records(struct heap *heap, const struct remainder *remainders)
{
    struct examination *examination = heap->python->examination;
    LIST_EACH (type, heap->python->types)
        if ((*type)->bytes >= LEAST_LISTED_BYTES)
            examination_write_type(examination,
                                   json_pack("{ss sI sI sI}", "name", (*type)->name, "objects",
                                             (json_int_t)(*type)->objects, "bytes",
                                             (json_int_t)(*type)->bytes, "resident_bytes",
                                             (json_int_t)(*type)->bytes));
    for (size_t site = 0; site < examination->site_count; site++) {
        const struct remainder *remainder = &remainders[site];
        if (!remainder->arenas)
            continue;
        struct view view = {PYTHON_OBJECTS, .array.dtype = {"object", 'O', 1}};
        json_t *record = records_begin(heap->python, &view, (uint16_t)site);
        records_set_total(record, remainder->arenas,
                          remainder->bytes > remainder->given_bytes
                              ? remainder->bytes - remainder->given_bytes
                              : 0);
        if (remainder->made_bytes)
            records_set_objects(heap->python, record, remainder->made_bytes);
        json_object_set_new(record, "repeats", values_describe(heap->python, &remainder->repeats));
        examination_write(examination, "python_data", record);
    }
}

void arenas_examine(struct data *data)
{
    struct examination *examination = data->python->examination;
    struct heap heap = {data, .python = data->python};
    list_arenas(&heap);
    makers_find(data->python->pool, heap.arenas, examination->site_count);
    for (uint32_t i = 0; i < data->list.count; i++)
        if (data->list.items[i]->views.items[0]->array.dtype.kind == 'O') {
            data->list.items[i]->unread = !heap.arenas.count || examination_is_overdue(examination);
            mark_references(&heap, i + 1);
        }
    const struct remainder *remainders = census_take(data, heap.arenas);
    LIST_EACH (arena, heap.arenas) {
        free(arena->marks);
        free(arena->more_references);
    }
    if (!remainders) {
        LIST_EACH (datum, data->list)
            (*datum)->unread = true;
        return;
    }
    write_records(&heap, remainders);
}
