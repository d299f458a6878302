/*
 * Reads pymalloc's arenas from end to end. Columns and lists first mark the objects that they refer
 * to, so that millions of strings need no read of their own.
 */
#include <stdlib.h>

#include "examine/feed.h"
#include "examine/python/data.h"
#include "watch/remote.h"

enum {
    ARENA_BYTES = PYTHON_ARENA_BYTES,
    POOL_BYTES = 16384,
    ALIGNMENT = 16,
    MARK_BYTES = 32, /* no object that has a value is smaller */
    REFERENCES_AT_ONCE = 8192,
    MOST_STRAYS = 1 << 18,
    LEAST_LISTED_BYTES = 64 << 10,
};

struct pool_header {
    uint64_t used;
    uintptr_t first_free, next, previous;
    uint32_t arena, size_class, fresh_offset, last_offset;
};

struct mark {
    uint32_t datum; /* its number, from 1 */
    uint32_t references;
};

struct arena {
    uintptr_t start;
    uint16_t site;
    bool is_import; /* no advice could be taken on its values */
    uint64_t resident_bytes;
    struct mark *marks; /* or NULL */
};

/* The objects of a site that no datum refers to. */
struct remainder {
    uint64_t arenas, bytes;
    struct repeats repeats;
};

struct heap {
    struct data *data;
    struct interpreter *python;
    LIST(struct arena) arenas;
    struct remainder *remainders; /* by site */
    struct python_type *last_type;
    LIST(struct stray) strays;
    struct table last_strays; /* by address: one's place among them, from 1 */
};

/* ---- Marking */

static int compare_to_arena(const void *key, const void *item)
{
    uintptr_t address = *(const uintptr_t *)key, start = ((const struct arena *)item)->start;
    return address < start ? -1 : address - start >= ARENA_BYTES;
}

static struct mark *mark_at(struct heap *heap, uintptr_t address, struct arena **last)
{
    if (!*last || address - (*last)->start >= ARENA_BYTES)
        *last = bsearch(&address, heap->arenas.items, heap->arenas.count, sizeof **last,
                        compare_to_arena);
    if (*last && !(*last)->marks)
        (*last)->marks = calloc(ARENA_BYTES / MARK_BYTES, sizeof(struct mark));
    return *last && (*last)->marks ? &(*last)->marks[(address - (*last)->start) / MARK_BYTES]
                                   : NULL;
}

/* With too many strays it gives up, and the datum has no values. */
static void mark_references(struct heap *heap, uint32_t number)
{
    static uintptr_t references[REFERENCES_AT_ONCE];
    struct datum *datum = heap->data->list.items[number - 1];
    struct pool *pool = heap->python->pool;
    size_t first = heap->strays.count;
    struct arena *last = NULL;
    bool is_deep = heap->python->examination->effort_blocks == UINT64_MAX;
    LIST_EACH (view, datum->views)
        for (uint64_t i = 0, count = (*view)->array.elements; i < count && !datum->unread; i++) {
            uintptr_t *reference = &references[i % REFERENCES_AT_ONCE];
            if (reference == references)
                datum->unread =
                    (heap->strays.count - first > MOST_STRAYS && !is_deep) ||
                    !objects_read(
                        heap->python, references, (*view)->array.start + 8 * i,
                        8 * (count - i < REFERENCES_AT_ONCE ? count - i : REFERENCES_AT_ONCE));
            struct mark *mark = mark_at(heap, *reference, &last);
            if (mark && (!mark->datum || mark->datum == number)) {
                *mark = (struct mark){number, mark->references + 1};
                continue;
            }
            void **slot = table_slot(pool, &heap->last_strays, reference, sizeof *reference);
            if ((size_t)*slot <= first) {
                *LIST_ADD(pool, heap->strays) = (struct stray){*reference, .is_taken = *slot};
                *slot = (void *)heap->strays.count;
            }
            heap->strays.items[(size_t)*slot - 1].references++;
        }
    if (!datum->unread && heap->strays.count > first)
        strays_add(heap->python, datum, heap->strays.items + first, heap->strays.count - first);
}

/* ---- Counting */

static void count_object(struct heap *heap, const struct arena *arena, uintptr_t address,
                         const char *object, struct python_type *type, size_t size)
{
    type->objects++;
    type->bytes += size;
    if (type->sort == SORT_NDARRAY)
        *LIST_ADD(heap->python->pool, heap->data->arrays) = address;
    struct mark mark =
        arena->marks ? arena->marks[(address - arena->start) / MARK_BYTES] : (struct mark){0};
    struct remainder *remainder = &heap->remainders[arena->site];
    if (!mark.datum && (arena->is_import || (type->sort != SORT_STR && type->sort != SORT_BYTES)))
        return;
    struct python_value value = values_in_object(heap->python, object, type->sort);
    if (value.address + value.bytes > size)
        value = values_in_object(heap->python, object, SORT_OTHER);
    if (!mark.datum) {
        values_add_object(heap->python, &remainder->repeats, address, object, value, 1, size);
        return;
    }
    struct datum *datum = heap->data->list.items[mark.datum - 1];
    values_add_object(heap->python, &datum->repeats, address, object, value, mark.references, size);
    data_give_bytes(heap->python, datum, arena->site, size);
    remainder->bytes -= size < remainder->bytes ? size : remainder->bytes;
}

/* Most blocks are objects, after the header that their type calls for; the rest are their parts. */
static void count_block(struct heap *heap, const struct arena *arena, uintptr_t address,
                        const char *block, size_t size)
{
    for (size_t at = 0; at <= 32 && at + 16 <= size; at += 16) {
        uint64_t header[2];
        memcpy(header, block + at, sizeof header);
        if (header[0] >> 32 & 0xffff)
            continue;
        if (header[1] != heap->last_type->address)
            heap->last_type = objects_type_at(heap->python, header[1]);
        struct python_type *type = heap->last_type;
        /* An array without references is the one whose data is being freed. */
        if (type->sort && type->header_bytes == at && (header[0] || type->sort == SORT_NDARRAY)) {
            count_object(heap, arena, address + at, block + at, type, size);
            return;
        }
    }
}

static void count_pool(struct heap *heap, const struct arena *arena, uintptr_t start,
                       const char *pool)
{
    struct pool_header header;
    memcpy(&header, pool, sizeof header);
    size_t size = ((size_t)header.size_class + 1) * ALIGNMENT;
    if (!(uint32_t)header.used || size > DATA_LARGEST_IN_ARENA ||
        header.last_offset != POOL_BYTES - size)
        return;
    bool is_free[POOL_BYTES / ALIGNMENT] = {0};
    for (uintptr_t next = header.first_free;
         next - start <= POOL_BYTES - size && !is_free[(next - start) / ALIGNMENT];
         memcpy(&next, pool + (next - start), sizeof next))
        is_free[(next - start) / ALIGNMENT] = true;
    for (size_t at = sizeof header; at < header.fresh_offset && at <= header.last_offset;
         at += size)
        if (!is_free[at / ALIGNMENT])
            count_block(heap, arena, start + at, pool + at, size);
}

static void count_arena(struct heap *heap, struct arena *arena, const char *copy)
{
    struct remainder *remainder = &heap->remainders[arena->site];
    remainder->arenas++;
    remainder->bytes += arena->resident_bytes;
    for (size_t at = -arena->start % POOL_BYTES; copy && at + POOL_BYTES <= ARENA_BYTES;
         at += POOL_BYTES)
        count_pool(heap, arena, arena->start + at, copy + at);
    free(arena->marks);
}

/* False if time ran out. */
static bool count_arenas(struct heap *heap)
{
    const struct examination *examination = heap->python->examination;
    size_t count = heap->arenas.count, done = 0;
    uintptr_t *starts = pool_allocate(heap->python->pool, count + 1, sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[i] = heap->arenas.items[i].start;
    struct feed feed;
    feed_open(&feed, examination, starts, count, ARENA_BYTES);
    for (; done < count && !examination_is_overdue(examination); done++)
        count_arena(heap, &heap->arenas.items[done], feed_next(&feed));
    feed_close(&feed);
    return done == count;
}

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
    LIST_EACH (block, examination->blocks) {
        const struct block_origin_facts *origin = &examination->origins.items[block->origin];
        struct pool_header header;
        if (!python_is_arena(&origin->record) ||
            !objects_read(heap->python, &header, block->start + -block->start % POOL_BYTES,
                          sizeof header) ||
            header.last_offset != POOL_BYTES - (header.size_class + 1) * ALIGNMENT)
            continue;
        uint16_t site = origin->site;
        *LIST_ADD(heap->python->pool, heap->arenas) = (struct arena){
            block->start, site == EXAMINED_NO_SITE ? (uint16_t)examination->site_count : site,
            is_import(examination->source, origin->record.context), origin->resident_bytes, NULL};
    }
}

static void write_records(struct heap *heap)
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
        struct remainder *remainder = &heap->remainders[site];
        if (!remainder->arenas)
            continue;
        struct view view = {PYTHON_OBJECTS, .array.dtype = {"object", 'O', 1}};
        json_t *record = records_begin(heap->python, &view, (uint16_t)site);
        records_set_total(record, remainder->arenas, remainder->bytes);
        json_object_set_new(record, "repeats", values_describe(heap->python, &remainder->repeats));
        examination_write(examination, "python_data", record);
    }
}

void arenas_examine(struct data *data)
{
    struct examination *examination = data->python->examination;
    struct heap heap = {data, data->python,
                        .remainders = pool_allocate(data->python->pool, examination->site_count + 1,
                                                    sizeof *heap.remainders),
                        .last_type = objects_type_at(data->python, 0)};
    list_arenas(&heap);
    for (uint32_t i = 0; i < data->list.count; i++)
        if (data->list.items[i]->views.items[0]->array.dtype.kind == 'O') {
            data->list.items[i]->unread = !heap.arenas.count || examination_is_overdue(examination);
            mark_references(&heap, i + 1);
        }
    if (!count_arenas(&heap)) {
        LIST_EACH (datum, data->list)
            (*datum)->unread = true;
        return;
    }
    write_records(&heap);
}
