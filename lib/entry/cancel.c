/* Asynchronous cancellation, which may find a thread in a trampoline. */
#include "entry/hooks.h"
#include "probes/cancellation.h"

EXPORT int pthread_setcanceltype(int type, int *previous)
{
    hook_needs_host();
    if (type == PTHREAD_CANCEL_ASYNCHRONOUS)
        cancellation_note_asynchronous();
    return host.pthread_setcanceltype(type, previous);
}

EXPORT int pthread_cancel(pthread_t thread)
{
    hook_needs_host();
    cancellation_prepare(thread);
    return host.pthread_cancel(thread);
}
