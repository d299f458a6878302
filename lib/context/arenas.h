/*
 * Which of a line's calls happens to open one of pymalloc's arenas is chance, and all of them fill
 * it. So an arena's context ends at the line, and the objects of one line are one site.
 */
#ifndef REDSPY_CONTEXT_ARENAS_H
#define REDSPY_CONTEXT_ARENAS_H

#include "context/context.h"

/* For a new mapping that `caller` asked for. Any other than an arena keeps its context. */
void arenas_cut_context(struct block *mapping, const struct machine_frame *caller);

#endif
