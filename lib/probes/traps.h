/* Handles the traps that patches cause, and hides trampolines from the host's signal handlers. */
#ifndef REDSPY_PROBES_TRAPS_H
#define REDSPY_PROBES_TRAPS_H

/* Before any code is changed, outside a session. Returns NULL, or why none may be. */
const char *traps_start(void);

#endif
