/* The client for programs written for CCTLib's Pin client, which define its functions as stubs. */
#ifndef REDSPY_PROBES_STUBS_H
#define REDSPY_PROBES_STUBS_H

#include "probes/plan.h"

/* All need a session. */

/* Searches the executable's symbols, and fills in the wishes' hooks. */
void stubs_find(struct wishes *wishes);

/* Says which could not be hooked. */
void stubs_check_hooked(void);

/* Says which were never called, once, and only in the process that found them. */
void stubs_check_called(void);

#endif
