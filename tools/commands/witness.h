/* Tells a signal that was sent to us alone from one that the profiled command has had as well.
 * A terminal, mpirun or a batch system signals a whole group, and nothing in the signal says so.
 * The witness is an idle process in our group: what reaches it too was not meant for us alone. */
#ifndef REDSPY_COMMANDS_WITNESS_H
#define REDSPY_COMMANDS_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid; /* not positive if it could not be started; it then sees nothing */
    int socket;
};

/* The signals in question must be blocked. `command` is the end of our own argv. */
struct witness witness_start(char *const *command);
bool witness_saw(struct witness witness, int number);
void witness_stop(struct witness witness);

#endif
