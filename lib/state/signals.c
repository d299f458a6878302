#include "state/signals.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <ucontext.h>

#include "base/host.h"
#include "base/system.h"
#include "state/session.h"
#include "state/wrappers.h"

/*
 * Termination. Our handler takes the place of SIG_DFL in an action that otherwise stays the host's,
 * so the kernel holds all the state, and fork, vfork and exec need no care.
 */

static void (*termination_callback)(int number);
static _Atomic bool watching;

static void die_by_default(int number)
{
    struct sigaction by_default = {.sa_handler = SIG_DFL};
    host.sigaction(number, &by_default, NULL);
    signal_mask only = SIGNAL_BIT(number);
    system_call(SYS_tgkill, system_process_id(), system_call(SYS_gettid), number);
    system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &only, NULL, sizeof only);
}

static void in_place_of_default(int number)
{
    /* The kernel drops such signals for the first process of a container. */
    if (system_process_id() == 1)
        return;
    signal_mask host_mask = system_block_signals();
    termination_callback(number);
    die_by_default(number);
    system_restore_signals(host_mask);
}

/* Stands for the action that exec left: unlike any that libc installs, it has no flags. */
static void in_place_of_initial(int number)
{
    in_place_of_default(number);
}

static bool is_watched(int number)
{
    return watching && (number == SIGINT || number == SIGTERM);
}

static sighandler_t to_kernel(int number, sighandler_t handler)
{
    return handler == SIG_DFL && is_watched(number) ? in_place_of_default : wrappers_wrap(handler);
}

static sighandler_t to_host(sighandler_t handler)
{
    return handler == in_place_of_default || handler == in_place_of_initial
               ? SIG_DFL
               : wrappers_unwrap(handler);
}

static const int termination_signals[] = {SIGINT, SIGTERM};

void signals_unwatch_termination(void)
{
    for (size_t i = 0; i < LENGTH_OF(termination_signals); i++) {
        struct sigaction action;
        if (host.sigaction(termination_signals[i], NULL, &action) == 0 &&
            to_host(action.sa_handler) == SIG_DFL) {
            action.sa_handler = SIG_DFL;
            host.sigaction(termination_signals[i], &action, NULL);
        }
    }
    watching = false;
}

void signals_before_sending(pid_t target, int number)
{
    struct sigaction action;
    if (!is_watched(number) || __libc_single_threaded || !session_owns_process())
        return;
    bool includes_us =
        !target || target == system_process_id() || target == -system_call(SYS_getpgid, 0);
    if (includes_us && host.sigaction(number, NULL, &action) == 0 &&
        to_host(action.sa_handler) == SIG_DFL)
        signals_unwatch_termination();
}

void signals_watch_termination(void (*last_words)(int number))
{
    pid_t process = system_process_id();
    /* An inherited seccomp filter may keep us from raising the signal again. */
    if (process == 1 || system_call(SYS_tgkill, process, system_call(SYS_gettid), 0) != 0)
        return;
    termination_callback = last_words;
    watching = true;
    for (size_t i = 0; i < LENGTH_OF(termination_signals); i++) {
        int number = termination_signals[i];
        struct sigaction current, ours = {.sa_handler = in_place_of_initial};
        if (host.sigaction(number, NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            host.sigaction(number, &ours, NULL);
    }
}

/*
 * Signals that are taken over. The host's action is kept here. A change goes into the next of a few
 * copies, so that a handler which is reading the current one is never disturbed.
 */

enum { STANDARD_SIGNALS = 32, ACTION_COPIES = 4 };

static struct takeover {
    signal_handler *handler;
    int flags;
    _Atomic unsigned claimed, current;

    /* A child that the library did not see being made may share this memory with its parent. */
    _Atomic pid_t stranger;
    struct sigaction strangers_action;

    struct sigaction actions[ACTION_COPIES];
} takeovers[STANDARD_SIGNALS];

bool signals_is_taken_over(int number)
{
    return number > 0 && number < STANDARD_SIGNALS && takeovers[number].handler;
}

static struct sigaction host_action(int number)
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
    struct sigaction ours = {.sa_sigaction = takeover->handler,
                             .sa_flags = SA_SIGINFO | takeover->flags | inherited};
    sigfillset(&ours.sa_mask);
    return host.sigaction(number, &ours, NULL) == 0;
}

bool signals_take_over(int number, signal_handler *handler, int flags)
{
    struct sigaction current;
    if (signals_is_taken_over(number))
        return takeovers[number].handler == handler;
    if (number >= STANDARD_SIGNALS || host.sigaction(number, NULL, &current) != 0)
        return false;
    takeovers[number].flags = flags;
    takeovers[number].handler = handler;
    return keep_host_action(number, &current);
}

void signals_forward(int number, siginfo_t *info, void *context)
{
    struct sigaction action = host_action(number);
    bool is_fault = info->si_code > 0; /* which cannot be ignored */
    if (action.sa_handler == SIG_DFL || (action.sa_handler == SIG_IGN && is_fault))
        die_by_default(number);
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

static void change_taken_over(int number, const struct sigaction *action)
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

int signals_change(int number, const struct sigaction *action, struct sigaction *previous)
{
    if (signals_is_taken_over(number)) {
        struct sigaction before = host_action(number);
        if (action)
            change_taken_over(number, action);
        if (previous)
            *previous = before;
        return 0;
    }

    struct sigaction changed;
    if (action) {
        changed = *action;
        changed.sa_handler = to_kernel(number, action->sa_handler);
        action = &changed;
    }
    int result = host.sigaction(number, action, previous);
    if (result == 0 && previous) {
        if (previous->sa_handler == in_place_of_initial)
            *previous = (struct sigaction){.sa_handler = SIG_DFL};
        previous->sa_handler = to_host(previous->sa_handler);
    }
    return result;
}

sighandler_t signals_change_handler(int number, sighandler_t handler,
                                    sighandler_t (*install)(int, sighandler_t), int flags)
{
    if (!signals_is_taken_over(number) || handler == SIG_ERR)
        return to_host(install(number, to_kernel(number, handler)));
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, previous;
    if (!(flags & SA_NODEFER))
        sigaddset(&action.sa_mask, number);
    signals_change(number, &action, &previous);
    return previous.sa_handler;
}
