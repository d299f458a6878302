#include "state/signals.h"

#include "base/host.h"
#include "state/takeover.h"
#include "state/termination.h"
#include "state/ticks.h"
#include "state/wrappers.h"

static sighandler_t to_kernel(int number, sighandler_t handler)
{
    return handler == SIG_DFL ? termination_default_for(number) : wrappers_wrap(handler);
}

static sighandler_t to_host(sighandler_t handler)
{
    return termination_is_default(handler) ? SIG_DFL : wrappers_unwrap(handler);
}

int signals_change(int number, const struct sigaction *action, struct sigaction *previous)
{
    if (takeover_holds(number)) {
        struct sigaction before = takeover_host_action(number);
        if (action)
            takeover_change(number, action);
        if (previous)
            *previous = before;
        return 0;
    }

    struct sigaction changed;
    if (action) {
        changed = *action;
        changed.sa_handler = to_kernel(number, action->sa_handler);
        ticks_adjust_action(&changed, true);
        action = &changed;
    }
    int result = host.sigaction(number, action, previous);
    if (result == 0 && previous) {
        if (termination_is_initial(previous->sa_handler))
            *previous = (struct sigaction){.sa_handler = SIG_DFL};
        ticks_adjust_action(previous, false);
        previous->sa_handler = to_host(previous->sa_handler);
    }
    return result;
}

sighandler_t signals_change_handler(int number, sighandler_t handler,
                                    sighandler_t (*install)(int, sighandler_t), int flags)
{
    if (!takeover_holds(number) || handler == SIG_ERR)
        return to_host(install(number, to_kernel(number, handler)));
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, previous;
    if (!(flags & SA_NODEFER))
        sigaddset(&action.sa_mask, number);
    signals_change(number, &action, &previous);
    return previous.sa_handler;
}
