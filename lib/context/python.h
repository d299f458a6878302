/*
 * Walks the frames that CPython keeps for the calling thread. They come in runs, one for each call
 * of the interpreter's loop. Each run has an anchor on the C stack, which says where among the
 * native frames it belongs, so no symbols are needed.
 */
#ifndef REDSPY_CONTEXT_PYTHON_H
#define REDSPY_CONTEXT_PYTHON_H

#include "context/python_points.h"

extern HIDDEN struct python python_found;
extern HIDDEN const struct module *python_module; /* NULL without an interpreter that is known */
extern HIDDEN bool python_module_is_bare; /* it is not also a program that embeds the interpreter */

/* At start-up, in a session. Finds an interpreter that is loaded already. */
void python_start(void);

struct python_walk {
    uintptr_t frame;  /* the next; 0 at the end */
    uintptr_t anchor; /* of its run; 0 in a walk that has no use for one */
    bool careful;     /* reads go through the kernel */
    bool has_met_own_line;
};

/* The rest take no lock and leave errno alone. `interrupted` says that a signal handler runs. */
struct python_walk python_begin(bool interrupted);

/* Gives the next frame, and moves on. False for one that runs no code of its own. */
bool python_step(struct python_walk *walk, struct python_place *place);

enum { PYTHON_MOST_HASHED_FRAMES = 64 };

/* Of all that a walk over the thread's frames would go by; 0 if that is slow to tell. */
uint64_t python_hash_frames(void);

/*
 * If the innermost of the user's lines is an import, moves on to that line, and sets `import` to
 * the point that stands for what was skipped. False where python_owner_at() gives NULL.
 */
bool python_skip_import(struct python_walk *walk, bool adding, const struct python_point **import);

/* Tells scan/statements.h and the command of each line that a walk passes. */
void python_note_line(struct python_walk *walk, struct python_point *line, uintptr_t globals);

/* Never true of a program that embeds the interpreter, which may well go on. */
bool python_has_finalized(void);

/*
 * Whether it is the state of CPython 3.10, which a daemon thread that was waiting for the GIL
 * touches when it next runs. Our work at exit gives it the time to, so that block must never be
 * freed.
 */
bool python_uses_after_free(const void *block);

/* Whether the interpreter has started, and the calling thread has left all Python code. */
bool python_is_at_rest(void);

#endif
