#include "symbols/python.h"

#include <fnmatch.h>

#include "measure/python.h"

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

bool python_frames_are_missing(const struct context *context, bool in_loop)
{
    if (context && !python_titles(context))
        LIST_EACH (frame, context->stack)
            if (frame->function &&
                !fnmatch(in_loop ? "?(_)PyEval_Eval*" : "?(_)Py[A-Z_]*", frame->function, FNM_EXTMATCH))
                return true;
    return false;
}
