/* Tells the user's Python code from the interpreter and from installed packages. */
#ifndef REDSPY_SYMBOLS_PYTHON_H
#define REDSPY_SYMBOLS_PYTHON_H

#include "profile/model.h"

/* A Python frame of the standard library or of an installed package. */
bool python_is_library(const struct frame *frame);

/*
 * The Python frame to title a stack by: the innermost of the user's; for a program that is itself
 * installed, the innermost outside the standard library, numpy and pandas. NULL if it has none.
 */
const struct frame *python_own_frame(const frame_list *stack);

/* Whether the context, which may be NULL, is titled by a Python frame. */
static inline bool python_titles(const struct context *context)
{
    return context && context->own && context->own->python;
}

/* Whether the user's line called one of pandas's readers, such as read_csv. */
bool python_is_in_reader(const struct context *context);

/* Whether it called pandas at all; and whether that was joining columns of one dtype. */
bool python_is_in_pandas(const struct context *context);
bool python_is_in_join(const struct context *context);

/* Whether it stands for all that an import statement led to. */
bool python_is_import(const struct context *context);

/* Whether that, or a package other than numpy, made it, and no variable is known to hold it. */
bool python_is_inside_package(const struct object *object);

/* Whether a line of the user's led there through a library's Python code. It needs no stack. */
bool python_calls_library(const struct context *context);

/* The executable, if that is Python itself and its frames were read; else NULL. */
const struct binary *python_interpreter(const struct model *model);

/* Whether a binary is of that interpreter's installation or packages, which no user rebuilds. */
bool python_came_with(const struct binary *interpreter, const struct binary *binary);

/* Whether it is an interpreter whose own frames are shown only as it starts and ends. */
bool python_needs_no_lines(const struct model *model, const struct binary *binary);

/* Whether it has no Python frame, and yet passes through the interpreter, or through its loop. */
bool python_frames_are_missing(const struct context *context, bool in_loop);

/* Whether it is of the interpreter's start-up, which runs none of the user's code. */
bool python_is_starting(const struct context *context);

#endif
