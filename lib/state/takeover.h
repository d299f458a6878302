/* Signals whose handler stays ours, while the host gets what it would have. */
#ifndef REDSPY_STATE_TAKEOVER_H
#define REDSPY_STATE_TAKEOVER_H

#include <signal.h>
#include <stdbool.h>

#include "state/wrappers.h"

/*
 * Keeps `handler` installed for the signal whatever the host asks for. It runs with all signals
 * blocked, and passes what is not its own to takeover_forward.
 */
bool takeover_start(int number, signal_handler *handler);

/* From that handler: does what the kernel would have done with the host's own disposition. */
void takeover_forward(int number, siginfo_t *info, void *context);

bool takeover_holds(int number);

/* The action that the host believes to be installed, for a signal that is held. */
struct sigaction takeover_host_action(int number);
void takeover_change(int number, const struct sigaction *action);

#endif
