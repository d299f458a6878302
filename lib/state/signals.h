/* Standing in for signal handlers, while the host sees and gets what it would have. */
#ifndef REDSPY_STATE_SIGNALS_H
#define REDSPY_STATE_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

typedef void signal_handler(int number, siginfo_t *info, void *context);

/*
 * Has `last_words` called when SIGINT or SIGTERM is about to end the process, which then dies of
 * that signal. While the host handles or ignores one, nothing of ours is installed for it.
 */
void signals_watch_termination(void (*last_words)(int number));
void signals_unwatch_termination(void);

/*
 * The host is about to call kill. A thread that ends its own process that way must not live to see
 * the call return, as it would while another thread said the last words: there will be none.
 */
void signals_before_sending(pid_t target, int number);

/*
 * Keeps `handler` installed for the signal whatever the host asks for. It runs with all signals
 * blocked, and passes what is not its own to signals_forward. `flags` are added to SA_SIGINFO.
 */
bool signals_take_over(int number, signal_handler *handler, int flags);

/* From that handler: does what the kernel would have done with the host's own disposition. */
void signals_forward(int number, siginfo_t *info, void *context);

bool signals_is_taken_over(int number);

/* sigaction as the host should see it. */
int signals_change(int number, const struct sigaction *action, struct sigaction *previous);

/* The same for signal or sysv_signal: `install` is the real one, `flags` what it would set. */
sighandler_t signals_change_handler(int number, sighandler_t handler,
                                    sighandler_t (*install)(int, sighandler_t), int flags);

#endif
