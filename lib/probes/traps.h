/* Handles the traps that patches cause, and hides trampolines from the host's signal handlers. */
#ifndef REDSPY_PROBES_TRAPS_H
#define REDSPY_PROBES_TRAPS_H

#include <stdbool.h>

/* Before any code is changed, outside a session. False if SIGTRAP cannot be handled. */
bool traps_start(void);

#endif
