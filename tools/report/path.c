#include "report/path.h"

#include "symbols/names.h"

static void add_frame(struct pool *pool, frame_list *path, struct frame frame)
{
    if (frame.function && !*frame.function)
        frame.function = NULL;
    frame.function = names_of_frame(pool, &frame);
    *LIST_ADD(pool, *path) = frame;
}

frame_list path_of_object(struct pool *pool, const struct report *report,
                          const struct object *object)
{
    const struct context *context = object->context;
    const struct variable *variable = object->variable;
    bool raw = report->options.raw_names;
    frame_list path = {0};
    if (context && !variable) {
        const struct frame *leaf = raw || report->options.all ? context->stack.items : context->own;
        for (const struct frame *frame = context->stack.items + context->stack.count; frame > leaf;)
            add_frame(pool, &path, *--frame);
        return path;
    }
    add_frame(pool, &path, (struct frame){.function = names_of_kind(object->kind, raw)});
    if (object->name)
        add_frame(pool, &path, (struct frame){.function = object->name});
    if (variable)
        add_frame(pool, &path,
                  (struct frame){.function = variable->name,
                                 .file = variable->file,
                                 .line = variable->line,
                                 .binary = variable->binary,
                                 .offset = variable->offset});
    return path;
}
