/* Puts the library that belongs with this command into LD_PRELOAD. */
#ifndef REDSPY_COMMANDS_PRELOAD_H
#define REDSPY_COMMANDS_PRELOAD_H

#include "base/pool.h"

/* What is there already stays, after ours. Exits if the library is missing. */
void preload_library(struct pool *pool);

#endif
