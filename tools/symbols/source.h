/* Functions, inlined calls, lines and declarations, from DWARF. */
#ifndef REDSPY_SYMBOLS_SOURCE_H
#define REDSPY_SYMBOLS_SOURCE_H

#include "symbols/lookup.h"

/* Fills in the locations and variables that the image describes, and marks their targets done.
 * The targets' symbols have been looked up. May set the image's gap. */
void source_resolve(struct lookup *lookup);

#endif
