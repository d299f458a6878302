/* What probes must know of a thread: its signal mask, and how it may be cancelled. */
#include "entry/hooks.h"
#include "probes/cancellation.h"
#include "probes/masks.h"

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

EXPORT int pthread_setcanceltype(int type, int *previous)
{
    hook_needs_host();
    if (type == PTHREAD_CANCEL_ASYNCHRONOUS)
        cancellation_prepare();
    return host.pthread_setcanceltype(type, previous);
}
