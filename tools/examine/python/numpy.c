/* Reads numpy's arrays, whose first members are the same in numpy 1 and 2. */
#include <inttypes.h>

#include "examine/python/data.h"

struct array_object {
    uintptr_t references, type, data;
    int32_t dimensions;
    uintptr_t shape, strides, base, dtype;
    int32_t flags;
};

struct dtype_object {
    uintptr_t references, type, scalar_type;
    char kind, letter, byte_order, old_flags;
    int32_t number;
    int32_t old_size, old_alignment; /* numpy 2 has its flags here, and then the size */
    uint64_t size;
};

static struct dtype dtype_of(struct interpreter *python, uintptr_t address)
{
    static const char kinds[] = "iufcmM";
    static const char *const stems[] = {"int", "uint", "float", "complex", "timedelta", "datetime"};
    enum { FIRST_USER_TYPE = 256 };
    struct dtype_object object;
    if (!objects_read(python, &object, address, sizeof object))
        return (struct dtype){0};
    /* In numpy 1 the alignment is never 0; in numpy 2 the high half of the flags is. */
    struct dtype dtype = {NULL, object.kind,
                          object.old_alignment ? (uint32_t)object.old_size : object.size};
    const char *stem = object.kind ? strchr(kinds, object.kind) : NULL;
    if (object.kind == 'O' || object.kind == 'b')
        dtype.name = object.kind == 'O' ? "object" : "bool";
    else if (stem)
        dtype.name = pool_format(python->pool, "%s%" PRIu64, stems[stem - kinds], 8 * dtype.size);
    else if (object.kind >= 'A' && object.kind <= 'Z')
        dtype.name = pool_format(python->pool, "%c%" PRIu64, object.kind,
                                 object.kind == 'U' ? dtype.size / 4 : dtype.size);
    if (object.byte_order == '>' || object.number >= FIRST_USER_TYPE)
        dtype.kind = 'V';
    return dtype;
}

struct ndarray numpy_array(struct interpreter *python, uintptr_t object)
{
    enum { C_OR_FORTRAN_ORDER = 3 };
    struct array_object header;
    if (objects_type_of(python, object)->sort != SORT_NDARRAY ||
        !objects_read(python, &header, object, sizeof header) || header.dimensions < 1 ||
        header.dimensions > DATA_MOST_DIMENSIONS)
        return (struct ndarray){0};
    struct ndarray array = {header.data, dtype_of(python, header.dtype), (size_t)header.dimensions,
                            .elements = 1, .dense = header.flags & C_OR_FORTRAN_ORDER};
    bool valid = array.dtype.name && array.dtype.size && !(array.dtype.size >> 16) &&
                 objects_read(python, array.shape, header.shape, array.dimensions * 8) &&
                 objects_read(python, array.strides, header.strides, array.dimensions * 8);
    for (size_t i = 0; i < array.dimensions; i++)
        valid &= !__builtin_mul_overflow(array.elements, array.shape[i], &array.elements);
    return valid && array.elements && !(array.elements >> ADDRESS_BITS) ? array
                                                                        : (struct ndarray){0};
}

/* Of two dimensions: that one `index` along `axis`. */
struct ndarray numpy_column(const struct ndarray *array, size_t axis, uint64_t index)
{
    int64_t stride = array->strides[!axis];
    return (struct ndarray){array->start + index * (uint64_t)array->strides[axis],
                            array->dtype,
                            1,
                            {array->shape[!axis]},
                            array->shape[!axis],
                            {stride},
                            stride == (int64_t)array->dtype.size};
}

static uint64_t bytes_of(const struct view *view)
{
    return view->array.elements * view->array.dtype.size;
}

/* Such references weigh far more than their own block, which may be too light to be listed. */
static bool refers_to_long_values(struct interpreter *python, const struct ndarray *array)
{
    enum { PROBES = 16, LONG_BYTES = 128 };
    uint64_t bytes = 0;
    for (uint64_t i = 0; i < PROBES && array->dtype.kind == 'O'; i++) {
        uintptr_t object = objects_word(
            python, array->start + i * array->elements / PROBES *
                                       (array->dense ? 8 : (uint64_t)array->strides[0]));
        enum sort sort = objects_type_of(python, object)->sort;
        if (sort == SORT_STR || sort == SORT_BYTES)
            bytes += objects_word(python, object + PYTHON_OBJECT_SIZE);
    }
    return bytes >= PROBES * LONG_BYTES;
}

/* A small part of a block says little of how the block should be stored. */
void numpy_add_view(struct data *data, struct view view)
{
    const struct ndarray *array = &view.array;
    uint64_t reach = bytes_of(&view);
    bool is_of_dict = !array->dense && view.form == PYTHON_LIST;
    if (!array->dense &&
        (array->dimensions != 1 || array->strides[0] <= 0 ||
         array->strides[0] > (int64_t)PAGE_BYTES || (array->dtype.kind == 'O' && !is_of_dict)))
        return;
    if (!array->dense)
        reach = (array->elements - 1) * (uint64_t)array->strides[0] + array->dtype.size;
    view.whole_bytes = view.whole_bytes ? view.whole_bytes : bytes_of(&view);
    /* A dict's short values are left to the census, which has them by line. */
    if (bytes_of(&view) < DATA_LEAST_BYTES ||
        (is_of_dict && !refers_to_long_values(data->python, array)))
        return;
    view.block = objects_block_at(data->python, array->start);
    if (!view.block && view.variable && (is_of_dict || refers_to_long_values(data->python, array)))
        view.block = objects_any_block_at(data->python, array->start);
    view.order = data->views.count;
    if (view.block && reach <= view.block->start + view.block->bytes - array->start &&
        (is_of_dict || 2 * view.whole_bytes >= view.block->bytes))
        *LIST_ADD(data->python->pool, data->views) = view;
}

static int compare_views(const void *left, const void *right)
{
    const struct view *a = left, *b = right;
    if (!a->column != !b->column)
        return a->column ? -1 : 1;
    return bytes_of(a) != bytes_of(b) ? ORDER(bytes_of(b), bytes_of(a)) : ORDER(a->order, b->order);
}

static bool overlap(const struct view *a, const struct view *b)
{
    if (a->array.dense && b->array.dense)
        return a->array.start < b->array.start + bytes_of(b) &&
               b->array.start < a->array.start + bytes_of(a);
    return a->array.strides[0] != b->array.strides[0] ||
           ((int64_t)a->array.start - (int64_t)b->array.start) % a->array.strides[0] == 0;
}

static bool claim(struct data *data, const struct view *view)
{
    typedef LIST(const struct view *) view_list;
    struct pool *pool = data->python->pool;
    void **slot = table_slot(pool, &data->claims, &view->block->start, sizeof(uintptr_t));
    view_list *earlier = *slot = *slot ? *slot : POOL_NEW(pool, view_list);
    LIST_EACH (other, *earlier)
        if ((*other)->array.dense != view->array.dense || overlap(view, *other))
            return false;
    *LIST_ADD(pool, *earlier) = view;
    return true;
}

void numpy_settle(struct data *data)
{
    struct pool *pool = data->python->pool;
    LIST_SORT(data->views, compare_views);
    LIST_EACH (view, data->views) {
        if (!claim(data, view))
            continue;
        uint16_t site = objects_site_of(data->python, view->block);
        const char *key =
            pool_format(pool, "%u %s %s %s %" PRIxPTR, site, view->array.dtype.name,
                        view->variable ? view->variable : "", view->column ? view->column : "",
                        view->array.dense ? 0 : view->array.start);
        void **slot = table_slot(pool, &data->by_name, key, strlen(key));
        if (!*slot)
            *slot = *LIST_ADD(pool, data->list) = POOL_NEW(pool, struct datum);
        struct datum *datum = *slot;
        datum->site = site;
        *LIST_ADD(pool, datum->views) = view;
    }
    memset(&data->views, 0, sizeof data->views);
}
