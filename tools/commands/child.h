/* Runs the profiled command, standing in for it as far as signals and exit status go. */
#ifndef REDSPY_COMMANDS_CHILD_H
#define REDSPY_COMMANDS_CHILD_H

#include <stdint.h>
#include <sys/types.h>

#include "watch/addenda.h"

/* The file that execvp would run, or NULL. */
const char *child_find_program(struct pool *pool, const char *name);

/* What follows a command, in a process of its own, so that nothing in it changes how we exit. */
struct sequel {
    void (*function)(const void *argument);
    const void *argument;
};

/*
 * Runs a command, which is the end of our own argv, and then the sequel, which may use `end`. If
 * the command has ended its profile and has only to exit, the sequel begins then, with a status of
 * 0. Signals sent to us alone are passed on to it, and stay blocked afterwards. Returns 0, or the
 * errno value with which it could not start.
 */
int child_run(char *const *command, struct child_end *end, struct sequel sequel);

/* Returns the exit status in a wait status, or dies of its signal. */
int child_exit_like(int status);

#endif
