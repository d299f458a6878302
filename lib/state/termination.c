/*
 * Our handler takes the place of SIG_DFL in an action that otherwise stays the host's, so the
 * kernel holds all the state, and fork, vfork and exec need no care.
 */
#include "state/termination.h"

#include <sys/single_threaded.h>

#include "base/host.h"
#include "base/system.h"
#include "state/session.h"

static void (*termination_callback)(int number);
static _Atomic bool watching;

void termination_die_by_default(int number)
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
    termination_die_by_default(number);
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

sighandler_t termination_default_for(int number)
{
    return is_watched(number) ? in_place_of_default : SIG_DFL;
}

bool termination_is_default(sighandler_t handler)
{
    return handler == SIG_DFL || handler == in_place_of_default || handler == in_place_of_initial;
}

bool termination_is_initial(sighandler_t handler)
{
    return handler == in_place_of_initial;
}

static const int termination_signals[] = {SIGINT, SIGTERM};

void termination_unwatch(void)
{
    for (size_t i = 0; i < COUNT_OF(termination_signals); i++) {
        struct sigaction action;
        if (host.sigaction(termination_signals[i], NULL, &action) == 0 &&
            termination_is_default(action.sa_handler)) {
            action.sa_handler = SIG_DFL;
            host.sigaction(termination_signals[i], &action, NULL);
        }
    }
    watching = false;
}

void termination_before_sending(pid_t target, int number)
{
    struct sigaction action;
    if (!is_watched(number) || __libc_single_threaded || !session_owns_process())
        return;
    bool includes_us =
        !target || target == system_process_id() || target == -system_call(SYS_getpgid, 0);
    if (includes_us && host.sigaction(number, NULL, &action) == 0 &&
        termination_is_default(action.sa_handler))
        termination_unwatch();
}

void termination_watch(void (*last_words)(int number))
{
    pid_t process = system_process_id();
    /* An inherited seccomp filter may keep us from raising the signal again. */
    if (process == 1 || system_call(SYS_tgkill, process, system_call(SYS_gettid), 0) != 0)
        return;
    termination_callback = last_words;
    watching = true;
    for (size_t i = 0; i < COUNT_OF(termination_signals); i++) {
        int number = termination_signals[i];
        struct sigaction current, ours = {.sa_handler = in_place_of_initial};
        if (host.sigaction(number, NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            host.sigaction(number, &ours, NULL);
    }
}
