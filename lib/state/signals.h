/* Signal actions as the host should see them, whatever stands in for them. */
#ifndef REDSPY_STATE_SIGNALS_H
#define REDSPY_STATE_SIGNALS_H

#include <signal.h>

/* In place of sigaction. */
int signals_change(int number, const struct sigaction *action, struct sigaction *previous);

/* The same for signal or sysv_signal: `install` is the real one, `flags` what it would set. */
sighandler_t signals_change_handler(int number, sighandler_t handler,
                                    sighandler_t (*install)(int, sighandler_t), int flags);

#endif
