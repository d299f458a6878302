/* Tells the host's calls that endanger SIGTRAP from those that do not. */
#include "probes/trap_guard.h"

#include "base/memory.h"
#include "base/system.h"
#include "probes/loader.h"

/* Unwinders pass bad addresses on purpose, to learn whether they can be read. */
static bool blocks_trap(int how, uintptr_t set)
{
    signal_mask mask;
    return (how == SIG_BLOCK || how == SIG_SETMASK) && memory_read(&mask, set, sizeof mask) &&
           (mask & SIGNAL_BIT(SIGTRAP));
}

void trap_guard_before_system_call(long number, long first, long second)
{
    if ((number != SYS_rt_sigaction && number != SYS_rt_sigprocmask) || !second ||
        !loader_may_trap())
        return;
    /* Any handler that is not wrapped may run with SIGTRAP blocked. */
    if (number == SYS_rt_sigaction || blocks_trap((int)first, (uintptr_t)second))
        loader_stop_trapping("sets signal masks or handlers by system calls of its own");
}

void trap_guard_before_switch(const ucontext_t *next)
{
    if (loader_may_trap() && next && sigismember(&next->uc_sigmask, SIGTRAP))
        loader_stop_trapping("switches to a context that blocks SIGTRAP");
}

void trap_guard_before_timer(const struct sigevent *event)
{
    if (loader_may_trap() && event && event->sigev_notify == SIGEV_THREAD)
        loader_stop_trapping("has timer threads, which block SIGTRAP");
}
