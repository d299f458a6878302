#include "scan/ticker.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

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

int ticker_start(uint64_t period_ns, void (*tick)(void))
{
    period = period_ns;
    on_tick = tick;
    stopping = false;
    signal_mask host_mask = system_block_signals();
    int error = pthread_create(&thread, NULL, run, NULL);
    if (!error)
        running_in = system_process_id();
    system_restore_signals(host_mask);
    return error;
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
