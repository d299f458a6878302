/* Processes that share our memory, by which the command is started unseen. In a session. */
#ifndef REDSPY_BASE_HELPER_H
#define REDSPY_BASE_HELPER_H

#include <limits.h>
#include <stdbool.h>

enum { HELPER_STACK_BYTES = 16384 };

/* The command is installed beside the library. False if `library_path` has no folder. */
bool helper_find_command(char path[PATH_MAX], const char *library_path);

/*
 * Starts `body`, and returns its pid or a negative errno value once it has ended or called exec.
 * `flags` are added to clone's. A child without an exit signal is invisible to the host's wait and
 * SIGCHLD, but exec would give it one. So such a child only starts the command, as a child of its
 * own, and waits for it.
 */
int helper_start(int (*body)(void *), void *argument, int flags, char *stack_top);

/* Returns the status, as wait gives it. */
int helper_wait(int pid);

void helper_restore_default_action(int number);

/* In a helper. Returns an errno value if it fails. */
int helper_exec(const char *path, const char *const *arguments, char *const *environment);

#endif
