/*
 * Tells a function that only passes on a request for memory from one that decides what to allocate.
 */
#ifndef REDSPY_SYMBOLS_WRAPPERS_H
#define REDSPY_SYMBOLS_WRAPPERS_H

#include "symbols/source_files.h"

/* By its name and by `line`, the text of its call, which may be NULL. */
bool wrappers_seem_one(const char *function, const char *line);

/* The same for a frame. Its source is read only if its name leaves a doubt. */
bool wrappers_include(struct source_files *files, const struct frame *frame);

#endif
