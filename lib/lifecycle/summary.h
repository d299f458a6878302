/* Runs `redspy finish` at the end of a run, or leaves that to `redspy run`. In a session. */
#ifndef REDSPY_LIFECYCLE_SUMMARY_H
#define REDSPY_LIFECYCLE_SUMMARY_H

#include <stdbool.h>

/* Whether this process is the one that prints. Anywhere. */
bool summary_is_ours(void);

/* Copies what the command will need, before the host can change it. */
void summary_prepare(char *const *environment);

/* Prints a summary, unless one has been printed and there is no news since. */
void summary_print(bool is_last);

/*
 * The kernel takes about 80 ms to free each GiB of a process that exits. With a SIGCHLD, the child
 * of `redspy run` lets it use that time, unless other threads would run on meanwhile. Anywhere,
 * once nothing is left to write.
 */
bool summary_can_begin_early(void);
void summary_begin_early(void);

#endif
