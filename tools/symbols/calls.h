/* A function's calls, from its instructions. Unoptimized code has no call sites in DWARF. */
#ifndef REDSPY_SYMBOLS_CALLS_H
#define REDSPY_SYMBOLS_CALLS_H

#include "symbols/lookup.h"

/* For a target with a symbol. All calls through pointers count as calls of one callee. The callee
 * is named, by its symbol in the image, only if it is imported. Zeroed if there is no call. */
struct call_place calls_place(struct lookup *lookup, const struct target *target);

#endif
