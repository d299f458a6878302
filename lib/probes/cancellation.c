/*
 * glibc cancels with a signal whose handler must be wrapped like the host's. It installs that
 * handler unseen, within the first pthread_cancel, so a thread of ours is cancelled first. That
 * waits until the host cancels another thread: by then it has threads, and needs libgcc_s itself.
 */
#include "probes/cancellation.h"

#include <errno.h>
#include <semaphore.h>

#include "base/host.h"
#include "base/system.h"
#include "state/settings.h"
#include "state/wrappers.h"

enum { CANCEL_SIGNAL = __SIGRTMIN }; /* which glibc's sigaction refuses */

static _Atomic bool asynchronous, filtered;

static void *await_cancellation(void *unused)
{
    (void)unused;
    sem_t never;
    sem_init(&never, 0, 0);
    for (;;)
        sem_wait(&never);
    return NULL;
}

static void cancel_a_thread(void)
{
    pthread_t thread;
    signal_mask host_mask = system_block_signals();
    int error = pthread_create(&thread, NULL, await_cancellation, NULL);
    system_restore_signals(host_mask);
    if (!error && !host.pthread_cancel(thread))
        pthread_join(thread, NULL);
}

static void wrap_handler(void)
{
    struct kernel_action action = {0};
    cancel_a_thread();
    if (!system_call(SYS_rt_sigaction, CANCEL_SIGNAL, NULL, &action, sizeof action.mask)) {
        action.handler = wrappers_wrap(action.handler);
        system_call(SYS_rt_sigaction, CANCEL_SIGNAL, &action, NULL, sizeof action.mask);
    }
}

void cancellation_note_asynchronous(void)
{
    asynchronous = true;
}

void cancellation_note_filter(void)
{
    filtered = true;
}

void cancellation_prepare(pthread_t target)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!settings.probes || !asynchronous || filtered || pthread_equal(target, pthread_self()))
        return;
    int host_errno = errno, host_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host_state);
    pthread_once(&once, wrap_handler);
    errno = host_errno;
    pthread_setcancelstate(host_state, NULL);
}
