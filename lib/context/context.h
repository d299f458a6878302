/* Calling contexts, interned in a tree and named by a small number. */
#ifndef REDSPY_CONTEXT_CONTEXT_H
#define REDSPY_CONTEXT_CONTEXT_H

#include "base/compiler.h"
#include "measure/tables.h"
#include "profile/record.h"

/* On the main thread, at start-up. */
void context_start(void);

/* Where unwinding starts. */
struct machine_frame {
    uintptr_t ip; /* any byte of the current instruction: a return address less one */
    uintptr_t sp, bp;
};

/* The frame that called the function in which this stands. */
#define CALLER_FRAME()                                                                             \
    ((struct machine_frame){(uintptr_t)__builtin_return_address(0) - 1,                            \
                            (uintptr_t)__builtin_frame_address(0) + 16,                            \
                            *(const uintptr_t *)__builtin_frame_address(0)})

/*
 * The context of a frame on the calling thread's stack, without redspy's own frames. A context seen
 * before costs no lock and no system call; a new one takes a session, unless the caller is in one.
 * It uses 1.6 KiB of stack, leaves errno alone and is safe in a signal handler.
 */
context_id context_capture(const struct machine_frame *frame);

/*
 * The same with recursion folded: of a function that occurs more than once, the innermost call
 * stands for all from the outermost on. The nodes of a tree then share their allocation's context.
 * So do all blocks that one of Python's import statements leads to, up to the `bytes` of an arena.
 * It takes 1 KiB more.
 */
context_id context_capture_folded(const struct machine_frame *frame, uint64_t bytes);

/* At start-up: folds nothing after all, for a program that asks where its arrays come from. */
void context_keep_recursion(void);

/* A partial context of so many of another's innermost frames. In a session. */
context_id context_innermost(context_id context, size_t frames);

/* A partial context that is only this instruction, which must stay mapped meanwhile. */
context_id context_of_instruction(uintptr_t address);

/* Adds the context to a record as its member "context", writing its frames first. In a session. */
void context_describe(struct record *record, context_id context);

#endif
