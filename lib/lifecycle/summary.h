/* Runs `redspy finish` at the end of a run that `redspy run` did not start. In a session. */
#ifndef REDSPY_LIFECYCLE_SUMMARY_H
#define REDSPY_LIFECYCLE_SUMMARY_H

#include <stdbool.h>

/* Whether this process is the one that prints. Anywhere. */
bool summary_is_ours(void);

/* Copies what the command will need, before the host can change it. */
void summary_prepare(char *const *environment);

void summary_print(void);

#endif
