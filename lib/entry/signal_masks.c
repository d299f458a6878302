/* The ways in which libc lets a thread's signal mask be set: probes must keep SIGTRAP out of it. */
#include <string.h>

#include "entry/hooks.h"
#include "probes/masks.h"
#include "probes/trap_guard.h"

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *previous)
{
    hook_needs_host();
    return masks_change(host.sigprocmask, how, set, previous);
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *previous)
{
    hook_needs_host();
    return masks_change(host.pthread_sigmask, how, set, previous);
}

EXPORT int pthread_attr_setsigmask_np(pthread_attr_t *attributes, const sigset_t *set)
{
    hook_needs_host();
    sigset_t translated;
    if (set) {
        translated = *set;
        masks_translate(&translated);
        set = &translated;
    }
    return host.pthread_attr_setsigmask_np(attributes, set);
}

static int change_one(int how, int number)
{
    sigset_t only;
    sigemptyset(&only);
    return sigaddset(&only, number) ? -1 : sigprocmask(how, &only, NULL);
}

EXPORT int sighold(int number)
{
    return change_one(SIG_BLOCK, number);
}

EXPORT int sigrelse(int number)
{
    return change_one(SIG_UNBLOCK, number);
}

/* BSD's masks are the first 32 bits of a set. */
static int change_bits(int how, int bits)
{
    sigset_t set, previous;
    sigemptyset(&set);
    memcpy(&set, &bits, sizeof bits);
    if (sigprocmask(how, &set, &previous) != 0)
        return -1;
    memcpy(&bits, &previous, sizeof bits);
    return bits;
}

EXPORT int sigblock(int bits)
{
    return change_bits(SIG_BLOCK, bits);
}

EXPORT int sigsetmask(int bits)
{
    return change_bits(SIG_SETMASK, bits);
}

EXPORT int siggetmask(void)
{
    return change_bits(SIG_BLOCK, 0);
}

EXPORT int setcontext(const ucontext_t *next)
{
    hook_needs_host();
    trap_guard_before_switch(next);
    return host.setcontext(next);
}

/* A tail call, since the context that it saves may be resumed more than once. */
EXPORT int swapcontext(ucontext_t *saved, const ucontext_t *next)
{
    hook_needs_host();
    trap_guard_before_switch(next);
    return host.swapcontext(saved, next);
}
