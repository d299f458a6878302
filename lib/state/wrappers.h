/*
 * Puts a function of ours around the host's signal handlers. The kernel is given a small thunk that
 * stands for one handler for ever, so it still holds all the state: fork, vfork and racing calls of
 * sigaction need no care. Lock-free.
 */
#ifndef REDSPY_STATE_WRAPPERS_H
#define REDSPY_STATE_WRAPPERS_H

/* Different handlers. Any more are installed as they are. */
#define WRAPPER_THUNKS 256
#define WRAPPER_THUNK_BYTES 16

#ifndef __ASSEMBLER__

#include <signal.h>

typedef void signal_handler(int number, siginfo_t *info, void *context);

/* It must call `handler`. Without SA_SIGINFO `context` is valid all the same, but *info is not. */
typedef void signal_wrapper(int number, siginfo_t *info, void *context, signal_handler *handler);

/* Wraps the handlers that are installed now, and all later ones. Until then nothing is wrapped. */
void wrappers_start(signal_wrapper *wrapper);

/* The same, for a function that runs before the wrapper, if there is one, and the handler. */
typedef void signal_prelude(const ucontext_t *context);
void wrappers_start_prelude(signal_prelude *prelude);

sighandler_t wrappers_wrap(sighandler_t handler);
sighandler_t wrappers_unwrap(sighandler_t handler);

/* Where the thunks go. */
void wrappers_call(int number, siginfo_t *info, void *context, unsigned thunk);

#endif

#endif
