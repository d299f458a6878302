#include "state/wrappers.h"

#include <stdatomic.h>

#include "base/host.h"

extern HIDDEN const char wrapper_thunks[];

static signal_wrapper *_Atomic the_wrapper;
static signal_prelude *_Atomic the_prelude;
static _Atomic uintptr_t handlers[WRAPPER_THUNKS];

void wrappers_call(int number, siginfo_t *info, void *context, unsigned thunk)
{
    signal_handler *handler = (signal_handler *)handlers[thunk];
    if (the_prelude)
        the_prelude(context);
    if (the_wrapper)
        the_wrapper(number, info, context, handler);
    else
        handler(number, info, context);
}

sighandler_t wrappers_wrap(sighandler_t handler)
{
    if ((!the_wrapper && !the_prelude) || handler == SIG_DFL || handler == SIG_IGN ||
        handler == SIG_ERR || host_is_our_address((uintptr_t)handler))
        return handler;
    for (size_t thunk = 0; thunk < WRAPPER_THUNKS; thunk++) {
        uintptr_t held = 0;
        if (atomic_compare_exchange_strong(&handlers[thunk], &held, (uintptr_t)handler) ||
            held == (uintptr_t)handler)
            return (sighandler_t)((uintptr_t)wrapper_thunks + thunk * WRAPPER_THUNK_BYTES);
    }
    return handler;
}

sighandler_t wrappers_unwrap(sighandler_t handler)
{
    size_t thunk = ((uintptr_t)handler - (uintptr_t)wrapper_thunks) / WRAPPER_THUNK_BYTES;
    return thunk < WRAPPER_THUNKS ? (sighandler_t)handlers[thunk] : handler;
}

static void wrap_installed(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        /* glibc refuses the two that it keeps for itself, and would set errno. */
        if ((number >= __SIGRTMIN && number < SIGRTMIN) || host.sigaction(number, NULL, &action))
            continue;
        sighandler_t handler = action.sa_handler;
        action.sa_handler = wrappers_wrap(handler);
        if (action.sa_handler != handler)
            host.sigaction(number, &action, NULL);
    }
}

void wrappers_start(signal_wrapper *wrapper)
{
    the_wrapper = wrapper;
    wrap_installed();
}

void wrappers_start_prelude(signal_prelude *prelude)
{
    the_prelude = prelude;
    wrap_installed();
}
