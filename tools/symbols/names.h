/* Turns call paths into the frames that every format shows. */
#ifndef REDSPY_SYMBOLS_NAMES_H
#define REDSPY_SYMBOLS_NAMES_H

#include "profile/model.h"

/* Sets the stack, own frame and element type of each named context. With `raw`, frames keep the
 * names that the binaries give them. */
void names_apply(struct model *model, bool raw);

/* The nodes of a data-centric view: its root, and the one above objects of a kind. */
const char *names_datacentric_root(bool raw);
const char *names_of_kind(enum object_kind kind, bool raw);

/* A frame's function, or else module+0xoffset. */
const char *names_of_frame(struct pool *pool, const struct frame *frame);

#endif
