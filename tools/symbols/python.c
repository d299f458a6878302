#include "symbols/python.h"

#include <fnmatch.h>
#include <string.h>

#include "measure/python.h"
#include "profile/python.h"

bool python_is_library(const struct frame *frame)
{
    return frame->python && python_is_installed(frame->file);
}

static int ownership_of(const struct frame *frame)
{
    if (!python_is_library(frame))
        return frame->python ? 3 : 0;
    return fnmatch("*-packages/*", frame->file, 0) ||
                   !fnmatch("*-packages/@(numpy|pandas)/*", frame->file, FNM_EXTMATCH)
               ? 1
               : 2;
}

const struct frame *python_own_frame(const frame_list *stack)
{
    const struct frame *own = NULL;
    int most = 0;
    LIST_EACH (frame, *stack) {
        int ownership = ownership_of(frame);
        own = ownership > most ? frame : own;
        most = ownership > most ? ownership : most;
    }
    return own;
}

static bool passes_through(const struct context *context, const char *glob)
{
    for (size_t i = 0; python_titles(context) && &context->stack.items[i] < context->own; i++)
        if (context->stack.items[i].python &&
            !fnmatch(glob, context->stack.items[i].file, FNM_EXTMATCH))
            return true;
    return false;
}

bool python_is_in_reader(const struct context *context)
{
    return passes_through(context, "*/pandas/io/*");
}

bool python_is_in_pandas(const struct context *context)
{
    return passes_through(context, "*/pandas/*");
}

bool python_is_in_join(const struct context *context)
{
    for (size_t i = 0; python_titles(context) && &context->stack.items[i] < context->own; i++)
        if (context->stack.items[i].python &&
            !strcmp(context->stack.items[i].function, "_merge_blocks"))
            return python_is_in_pandas(context);
    return false;
}

bool python_is_import(const struct context *context)
{
    return python_titles(context) && context->stack.items->python &&
           !strcmp(context->stack.items->function, PYTHON_IMPORT);
}

/* It is compiled, and so has no Python frames; choice() draws an array of indexes, say. */
static bool is_in_numpy_random(const struct context *context)
{
    for (size_t i = 0; python_titles(context) && &context->stack.items[i] < context->own; i++)
        if (context->stack.items[i].binary &&
            strstr(context->stack.items[i].binary->path, "/numpy/random/"))
            return true;
    return false;
}

bool python_is_inside_package(const struct object *object)
{
    return !object->name &&
           (python_is_import(object->context) ||
            (is_in_numpy_random(object->context) &&
             !(object->python && object->python->is_result)) ||
            passes_through(object->context, "*-packages/!(numpy/*)")) &&
           !python_is_in_reader(object->context);
}

static bool is_interpreter(const struct binary *binary)
{
    return !fnmatch("?(lib)python[23]*", binary->name, FNM_EXTMATCH);
}

bool python_calls_library(const struct context *context)
{
    bool is_in_library = false;
    for (; context; context = context->parent)
        LIST_EACH (frame, context->location->frames) {
            if (frame->python && !python_is_library(frame))
                return is_in_library;
            is_in_library |= frame->python;
        }
    return false;
}

const struct binary *python_interpreter(const struct model *model)
{
    bool has_frames = false;
    LIST_EACH (context, model->contexts)
        LIST_EACH (frame, (*context)->location->frames)
            has_frames |= frame->python;
    LIST_EACH (binary, model->binaries)
        if (has_frames && is_interpreter(*binary) && (*binary)->executable)
            return *binary;
    return NULL;
}

bool python_came_with(const struct binary *interpreter, const struct binary *binary)
{
    const char *bin = interpreter ? strstr(interpreter->path, "/bin/python") : NULL;
    size_t prefix = bin ? (size_t)(bin - interpreter->path) : 0;
    return interpreter && (is_interpreter(binary) || python_is_installed(binary->path) ||
                           (bin && !strncmp(binary->path, interpreter->path, prefix) &&
                            !fnmatch("/@(bin/../|)lib/*", binary->path + prefix, FNM_EXTMATCH)));
}

bool python_needs_no_lines(const struct model *model, const struct binary *binary)
{
    LIST_EACH (process, model->processes)
        if ((*process)->probed || (*process)->work)
            return false;
    return is_interpreter(binary) && python_interpreter(model);
}

bool python_frames_are_missing(const struct context *context, bool in_loop)
{
    if (context && !python_titles(context))
        LIST_EACH (frame, context->stack)
            if (frame->function && !fnmatch(in_loop ? "?(_)PyEval_Eval*" : "?(_)Py[A-Z_]*",
                                            frame->function, FNM_EXTMATCH))
                return true;
    return false;
}

bool python_is_starting(const struct context *context)
{
    LIST_EACH (frame, context->stack)
        if (frame->function && !strcmp(frame->function, "Py_InitializeFromConfig"))
            return true;
    return false;
}
