/* Setting and asking for signal handlers: the host sees its own, never one of ours. */
#include "entry/hooks.h"
#include "state/signals.h"
#include "state/termination.h"

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    hook_needs_host();
    return signals_change(number, action, previous);
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    hook_needs_host();
    return signals_change_handler(number, handler, host.signal, SA_RESTART);
}

EXPORT sighandler_t sysv_signal(int number, sighandler_t handler)
{
    hook_needs_host();
    return signals_change_handler(number, handler, host.sysv_signal,
                                  (int)(SA_RESETHAND | SA_NODEFER));
}

/* As libc's, but through our own sigaction and sigprocmask. */
EXPORT sighandler_t sigset(int number, sighandler_t handler)
{
    bool holding = handler == SIG_HOLD;
    struct sigaction action = {.sa_handler = handler}, previous;
    sigset_t only, blocked;
    sigemptyset(&only);
    if (sigaddset(&only, number) != 0 ||
        sigaction(number, holding ? NULL : &action, &previous) != 0 ||
        sigprocmask(holding ? SIG_BLOCK : SIG_UNBLOCK, &only, &blocked) != 0)
        return SIG_ERR;
    return sigismember(&blocked, number) ? SIG_HOLD : previous.sa_handler;
}

EXPORT int kill(pid_t process, int number)
{
    hook_needs_host();
    termination_before_sending(process, number);
    return host.kill(process, number);
}

EXPORT int killpg(pid_t group, int number)
{
    hook_needs_host();
    termination_before_sending(group > 0 ? -group : 0, number);
    return host.killpg(group, number);
}

EXPORT int sigignore(int number)
{
    return sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

/* What signal is called under a strict -std=c11, and its other old names. */
#define ALIAS(name, target) __asm__(".globl " #name "\n.set " #name ", " #target)
ALIAS(__sysv_signal, sysv_signal);
ALIAS(bsd_signal, signal);
ALIAS(ssignal, signal);
ALIAS(__sigaction, sigaction);
