/* Tells the programs that this one starts which run they belong to. */
#ifndef REDSPY_LIFECYCLE_ENVIRONMENT_H
#define REDSPY_LIFECYCLE_ENVIRONMENT_H

#include <stdbool.h>

/* Adds REDSPY_RUN to the environment, if this process founded the run. After libc has started. */
void environment_announce_run(void);

/* Whether a program started with this environment will have the library preloaded. */
bool environment_preloads_us(char *const *environment);

/* Spoils REDSPY_RUN in place, so that the library stays idle in programs that inherit it. */
void environment_call_off_run(void);
bool environment_says_run_is_off(void);

#endif
