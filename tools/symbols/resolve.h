/* Looks up what the profiles name and do not themselves explain. */
#ifndef REDSPY_SYMBOLS_RESOLVE_H
#define REDSPY_SYMBOLS_RESOLVE_H

#include "profile/model.h"

/* Opens each binary at most once. One that is gone or has changed gets a gap and no names. */
void resolve_symbols(struct model *model, bool debuginfod);

#endif
