/*
 * The host's action is kept here. A change goes into the next of a few copies, so that a handler
 * which is reading the current one is never disturbed.
 */
#include "state/takeover.h"

#include <stdatomic.h>
#include <string.h>
#include <ucontext.h>

#include "base/host.h"
#include "base/system.h"
#include "state/session.h"
#include "state/termination.h"

enum { STANDARD_SIGNALS = 32, ACTION_COPIES = 4 };

static struct takeover {
    signal_handler *handler;
    _Atomic unsigned claimed, current;

    /* A child that the library did not see being made may share this memory with its parent. */
    _Atomic pid_t stranger;
    struct sigaction strangers_action;

    struct sigaction actions[ACTION_COPIES];
} takeovers[STANDARD_SIGNALS];

bool takeover_holds(int number)
{
    return number > 0 && number < STANDARD_SIGNALS && takeovers[number].handler;
}

struct sigaction takeover_host_action(int number)
{
    const struct takeover *takeover = &takeovers[number];
    if (takeover->stranger && !session_is_stopped() && takeover->stranger == system_process_id())
        return takeover->strangers_action;
    return takeover->actions[takeover->current];
}

/* Keeps the host's action, and installs ours with its choice of stack and of restarting. */
static bool keep_host_action(int number, const struct sigaction *action)
{
    struct takeover *takeover = &takeovers[number];
    unsigned copy = (atomic_fetch_add(&takeover->claimed, 1) + 1) % ACTION_COPIES;
    takeover->actions[copy] = *action;
    takeover->current = copy;

    int inherited =
        action->sa_handler == SIG_IGN ? SA_RESTART : action->sa_flags & (SA_ONSTACK | SA_RESTART);
    struct sigaction ours = {.sa_sigaction = takeover->handler, .sa_flags = SA_SIGINFO | inherited};
    sigfillset(&ours.sa_mask);
    return host.sigaction(number, &ours, NULL) == 0;
}

bool takeover_start(int number, signal_handler *handler)
{
    struct sigaction current;
    if (takeover_holds(number))
        return takeovers[number].handler == handler;
    if (number >= STANDARD_SIGNALS || host.sigaction(number, NULL, &current) != 0)
        return false;
    takeovers[number].handler = handler;
    return keep_host_action(number, &current);
}

void takeover_forward(int number, siginfo_t *info, void *context)
{
    struct sigaction action = takeover_host_action(number);
    bool is_fault = info->si_code > 0; /* which cannot be ignored */
    if (action.sa_handler == SIG_DFL || (action.sa_handler == SIG_IGN && is_fault))
        termination_die_by_default(number);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        return;

    if ((unsigned)action.sa_flags & SA_RESETHAND) {
        struct sigaction reset = action;
        reset.sa_handler = SIG_DFL;
        keep_host_action(number, &reset);
    }
    signal_mask interrupted, added;
    memcpy(&interrupted, &((ucontext_t *)context)->uc_sigmask, sizeof interrupted);
    memcpy(&added, &action.sa_mask, sizeof added);
    system_restore_signals(interrupted | added |
                           (action.sa_flags & SA_NODEFER ? 0 : SIGNAL_BIT(number)));
    /* Like the kernel, pass all three arguments whether or not it asked for them. */
    action.sa_handler = wrappers_wrap(action.sa_handler);
    action.sa_sigaction(number, info, context);
}

void takeover_change(int number, const struct sigaction *action)
{
    if (session_owns_process()) {
        keep_host_action(number, action);
    } else if (session_is_stopped() || action->sa_handler == SIG_IGN) { /* which outlasts exec */
        host.sigaction(number, action, NULL);
    } else {
        takeovers[number].strangers_action = *action;
        takeovers[number].stranger = system_process_id();
    }
}
