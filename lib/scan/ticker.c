#include "scan/ticker.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/log.h"
#include "base/proc.h"
#include "base/system.h"
#include "state/session.h"
#include "state/thread.h"

enum { LONELINESS_CHECK_NS = 200000000 };

/* setuid and its kin wait until every thread has handled this signal of glibc's. */
enum { SETXID_SIGNAL = __SIGRTMIN + 1 };

static pthread_t thread;
static _Atomic uint32_t stopping;
static _Atomic pid_t running_in; /* the process that has the thread, or 0 */
static uint64_t period;
static void (*on_tick)(void);

/*
 * A main thread that has called pthread_exit stays as a zombie, and is still counted. In doubt it
 * is better to end early than to keep the process alive.
 */
static void check_loneliness(void *alone)
{
    struct proc_status status = proc_read_status(PROC_STATUS);
    *(bool *)alone = !status.known || (status.is_zombie && status.threads <= 2);
}

static void *run(void *unused)
{
    system_restore_signals(~(SIGNAL_BIT(SETXID_SIGNAL) | SIGNAL_BIT(SIGSYS)));
    uint64_t next_tick = system_now_ns() + period, next_check = 0;
    for (bool alone = false; !alone && !stopping && !session_is_stopped();) {
        uint64_t now = system_now_ns();
        if (now >= next_tick) {
            on_tick();
            next_tick = system_now_ns() + period;
        } else if (now >= next_check) {
            session_run(LEDGER_DETECTION, check_loneliness, &alone);
            next_check = now + LONELINESS_CHECK_NS;
        } else {
            system_wait(&stopping, 0, (next_tick < next_check ? next_tick : next_check) - now);
        }
    }
    return unused;
}

static void warn_of_no_thread(void *error)
{
    log_warn("cannot start the thread for REDSPY_EVERY: %s", system_error_text(*(int *)error));
}

static void start_thread(void)
{
    if (!session_owns_process())
        return;
    int host_errno = errno;
    stopping = false;
    signal_mask host_mask = system_block_signals();
    int error = pthread_create(&thread, NULL, run, NULL);
    system_restore_signals(host_mask);
    if (error)
        session_run(LEDGER_SETUP, warn_of_no_thread, &error);
    else
        running_in = system_process_id();
    errno = host_errno;
}

void ticker_start(uint64_t period_ns, void (*tick)(void))
{
    period = period_ns;
    on_tick = tick;
    start_thread();
    /* Starting a thread allocates. In a child, that must follow the allocator's own fork handler,
     * which is registered by now. */
    pthread_atfork(NULL, NULL, start_thread);
}

bool ticker_stop(void)
{
    pid_t process = running_in;
    if (!process || process != system_process_id() ||
        !atomic_compare_exchange_strong(&running_in, &process, 0))
        return false;
    stopping = true;
    system_wake(&stopping, 1);
    int host_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host_state);
    pthread_join(thread, NULL);
    pthread_setcancelstate(host_state, NULL);
    return true;
}

void ticker_renew(void)
{
    if (running_in && session_is_possible() && ticker_stop())
        start_thread();
}
