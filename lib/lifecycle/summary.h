/* Runs `redspy finish` at the end of a run that `redspy run` did not start. In a session. */
#ifndef REDSPY_LIFECYCLE_SUMMARY_H
#define REDSPY_LIFECYCLE_SUMMARY_H

#include <stdbool.h>

/* Whether this process is the one that prints. Anywhere. */
bool summary_is_ours(void);

/* Copies what the command will need, before the host can change it. */
void summary_prepare(char *const *environment);

/* Prints a summary, unless one has been printed and there is no news since. */
void summary_print(bool is_last);

#endif
