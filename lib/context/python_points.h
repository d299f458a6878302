/* The lines of Python code that stacks have passed through, as points of the context tree. */
#ifndef REDSPY_CONTEXT_PYTHON_POINTS_H
#define REDSPY_CONTEXT_PYTHON_POINTS_H

#include "context/points.h"
#include "measure/python.h"

/* An instruction. A code object's address is soon another's, so its members are compared too. */
struct python_place {
    uintptr_t code, file, name, lines, size, globals;
    int32_t first_line, offset;
    bool is_held; /* no other thread can free its code */
};

struct python_point {
    struct code_point point;    /* its id is 0 for a frame that is left out */
    bool own;                   /* the user's code */
    bool imports;               /* the import system's */
    _Atomic bool has_allocated; /* as the innermost of the user's frames */
};

/*
 * Lock-free, and NULL for a new place, unless `adding`; that needs a session, and may lack memory.
 */
struct python_point *python_point_at(const struct python *python, const struct python_place *place,
                                     bool adding);

/*
 * The same, but it tells only whose code that is, which takes far less to learn. Only the import
 * system's has an id: that of one frame which stands for all that an import does.
 */
const struct python_point *python_owner_at(const struct python *python,
                                           const struct python_place *place, bool adding);

/* Tells apart the instructions of all code objects, even of those that reuse an address. */
uint64_t python_place_key(const struct python_place *place, int32_t offset);

#endif
