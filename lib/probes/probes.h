/* Instruction probes and annotation stubs: what the life cycle tells them. */
#ifndef REDSPY_PROBES_PROBES_H
#define REDSPY_PROBES_PROBES_H

#include <stdbool.h>

/* Outside a session, on the main thread, at the end of the library's constructor. */
void probes_start(void);

/* Outside a session, in the fork handler of the child. */
void probes_restart_in_child(void);

/* In a session, as the image ends. A failed exec goes on, and ends again later. */
void probes_finish(bool is_exit);
void probes_resume(void);

/* Outside a session, before the library stops for good: takes the patches out. */
void probes_stop(void);

#endif
