/* Standing in for the default action of SIGINT and SIGTERM. */
#ifndef REDSPY_STATE_TERMINATION_H
#define REDSPY_STATE_TERMINATION_H

#include <signal.h>
#include <stdbool.h>

/*
 * Has `last_words` called when SIGINT or SIGTERM is about to end the process, which then dies of
 * that signal. While the host handles or ignores one, nothing of ours is installed for it.
 */
void termination_watch(void (*last_words)(int number));
void termination_unwatch(void);

/*
 * The host is about to call kill. A thread that ends its own process that way must not live to see
 * the call return, as it would while another thread said the last words: there will be none.
 */
void termination_before_sending(pid_t target, int number);

/* What to install when the host asks for SIG_DFL. */
sighandler_t termination_default_for(int number);

/* Whether a handler is SIG_DFL or stands for it; and whether for the action that exec left. */
bool termination_is_default(sighandler_t handler);
bool termination_is_initial(sighandler_t handler);

/* Does to the calling thread what the signal does when it has no handler. */
void termination_die_by_default(int number);

#endif
