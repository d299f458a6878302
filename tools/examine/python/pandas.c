/* Finds a DataFrame's columns: its manager has blocks, each with the columns of one dtype. */
#include <inttypes.h>

#include "examine/python/data.h"

enum { MOST_COLUMNS = 512 };

struct labels {
    const char **texts;
    size_t count;
};

static uintptr_t item_of(struct interpreter *python, struct python_items items, uint64_t index)
{
    return index < items.count ? objects_word(python, items.start + index * sizeof(uintptr_t)) : 0;
}

static uintptr_t attribute(struct interpreter *python, uintptr_t object, const char *name)
{
    return objects_find(python, objects_attributes(python, object), name);
}

/* What stores an extension array's values: an ndarray, a chunked array of Arrow's, or 0. */
static uintptr_t storage_of(struct interpreter *python, uintptr_t values)
{
    if (objects_type_of(python, values)->sort == SORT_NDARRAY)
        return values;
    uintptr_t inner = objects_field(python, values, SORT_NDARRAY);
    inner = inner ? inner : attribute(python, values, "_pa_array");
    return inner ? inner : attribute(python, values, "_data");
}

static struct labels labels_of(struct interpreter *python, uintptr_t index)
{
    uintptr_t storage = storage_of(python, attribute(python, index, "_data"));
    struct labels labels = {0};
    struct ndarray array = numpy_array(python, storage);
    if (array.dimensions != 1 || array.dtype.size != sizeof(uintptr_t)) {
        labels.texts = arrow_labels(python, storage, &labels.count);
        return labels;
    }
    labels.count = array.elements < 8 * MOST_COLUMNS ? array.elements : 8 * MOST_COLUMNS;
    labels.texts = pool_allocate(python->pool, labels.count, sizeof(char *));
    for (size_t i = 0; i < labels.count; i++) {
        uintptr_t word = objects_word(python, array.start + i * (uint64_t)array.strides[0]);
        if (array.dtype.kind == 'O')
            labels.texts[i] = objects_literal(python, word);
        else if (array.dtype.kind == 'i')
            labels.texts[i] = pool_format(python->pool, "%" PRId64, (int64_t)word);
    }
    return labels;
}

/* The subscript of a block's `row`th column. One whose label cannot be shown goes by position. */
static const char *subscript_of(struct interpreter *python, uintptr_t block, struct labels labels,
                                uint64_t row)
{
    uintptr_t placement = objects_field(python, block, SORT_PLACEMENT);
    uintptr_t slice = objects_field(python, placement, SORT_SLICE);
    struct ndarray places = numpy_array(python, objects_field(python, placement, SORT_NDARRAY));
    uint64_t place;
    if (slice) {
        int64_t step = objects_int(python, objects_word(python, slice + 32));
        place = (uint64_t)objects_int(python, objects_word(python, slice + 16)) +
                row * (uint64_t)(step ? step : 1);
    } else if (row < places.elements) {
        place = objects_word(python, places.start + row * (uint64_t)places.strides[0]);
    } else {
        return NULL;
    }
    return place < labels.count && labels.texts[place]
               ? pool_format(python->pool, "[%s]", labels.texts[place])
               : pool_format(python->pool, ".iloc[:, %" PRIu64 "]", place);
}

static uintptr_t values_of(struct interpreter *python, uintptr_t block)
{
    uintptr_t values = objects_field(python, block, SORT_NDARRAY);
    size_t words = objects_type_of(python, block)->basic_size / sizeof block;
    for (size_t i = 2; !values && i < words && i < 16; i++) {
        uintptr_t field = objects_word(python, block + i * sizeof field);
        const struct python_type *type = objects_type_of(python, field);
        if (type->sort == SORT_OTHER &&
            (strstr(type->name, "Array") || strstr(type->name, "Categ")))
            values = field;
    }
    return values;
}

static void add_block(struct data *data, uintptr_t block, const char *variable,
                      const struct labels *labels)
{
    struct interpreter *python = data->python;
    uintptr_t values = values_of(python, block), storage = storage_of(python, values);
    struct view view = {PYTHON_COLUMN, variable, .array = numpy_array(python, storage)};
    struct ndarray whole = view.array;
    /* Codes, and numbers beside a mask, are named but not to be cast like plain numbers. */
    if (values != storage && whole.dtype.kind != 'O')
        whole.dtype.kind = view.array.dtype.kind = 'V';
    if (whole.dimensions == 2 && labels && whole.shape[0] <= MOST_COLUMNS) {
        view.whole_bytes = whole.elements * whole.dtype.size;
        for (uint64_t row = 0; row < whole.shape[0]; row++) {
            view.column = subscript_of(python, block, *labels, row);
            view.array = numpy_column(&whole, 0, row);
            numpy_add_view(data, view);
        }
        return;
    }
    if (labels && whole.dimensions < 2)
        view.column = subscript_of(python, block, *labels, 0);
    if (whole.dimensions)
        numpy_add_view(data, view);
    else
        arrow_write_column(python, storage, variable, view.column);
}

bool pandas_add(struct data *data, uintptr_t object, const char *variable)
{
    struct interpreter *python = data->python;
    uintptr_t manager = attribute(python, object, "_mgr");
    struct python_items blocks = objects_items(python, objects_field(python, manager, SORT_TUPLE));
    struct python_items axes = objects_items(python, objects_field(python, manager, SORT_LIST));
    struct labels labels = {0};
    if (axes.count == 2)
        labels = labels_of(python, item_of(python, axes, 0));
    for (uint64_t i = 0; i < blocks.count && i < 8 * MOST_COLUMNS; i++)
        add_block(data, item_of(python, blocks, i), variable, axes.count == 2 ? &labels : NULL);
    return manager;
}
