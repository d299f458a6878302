/* A line on stderr that says what the command is doing, once that has taken over a second.
 * Nothing is shown unless stderr is a terminal and the command is in its foreground. */
#ifndef REDSPY_BASE_PROGRESS_H
#define REDSPY_BASE_PROGRESS_H

#include <stddef.h>

/* Starts the clock. Until then, and after progress_stop, the other calls show nothing. */
void progress_start(void);

/* `activity` must last. `done` of `total` items are finished; a total of 0 shows no count. */
void progress_step(const char *activity, size_t done, size_t total);

/* Clears the line and keeps it clear until the next step, so that something else can be printed. */
void progress_hide(void);

void progress_stop(void);

#endif
