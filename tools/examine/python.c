#include "examine/python.h"

#include "examine/python/data.h"

void python_examine(struct examination *examination)
{
    struct interpreter python = {examination, &examination->model.pool,
                                 .layout = python_of(examination->source)};
    if (!python.layout.minor)
        return;
    /* The C types of the interpreter mean nothing to its user. */
    examination->is_complete = python.layout.is_program;
    struct data data = {.python = &python};
    variables_add(&data);
    numpy_settle(&data);
    arenas_examine(&data);
    LIST_EACH (object, data.arrays) {
        struct view view = {PYTHON_ARRAY, .array = numpy_array(&python, *object)};
        if (view.array.dtype.kind != 'O')
            numpy_add_view(&data, view);
    }
    numpy_settle(&data);
    records_write_data(&data);
}
