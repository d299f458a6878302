/* Tells the programs that this one starts which run they belong to. */
#ifndef REDSPY_LIFECYCLE_ENVIRONMENT_H
#define REDSPY_LIFECYCLE_ENVIRONMENT_H

/* Adds REDSPY_RUN to the environment, if this process founded the run. After libc has started. */
void environment_announce_run(void);

#endif
