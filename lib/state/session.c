#include "state/session.h"

#include <errno.h>
#include <fpu_control.h>
#include <locale.h>
#include <stdatomic.h>
#include <xmmintrin.h>

#include "base/stack.h"
#include "base/system.h"
#include "state/thread.h"

enum { DEFAULT_MXCSR = 0x1f80, HOOK_PATIENCE_NS = 100000000, LAST_PATIENCE_NS = 2000000000 };

/* The low bits count sessions that are running, the high bits forks that wait or are under way. */
enum { ONE_FORK = 1 << 20, SESSIONS = ONE_FORK - 1 };
static _Atomic uint32_t gate;

static _Atomic pid_t owner;
static _Atomic bool stopped;
static locale_t c_locale;

struct job {
    session_work *work;
    void *argument;
};

void session_start(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    owner = system_process_id();
}

void session_stop(void)
{
    stopped = true;
    owner = 0;
}

bool session_is_stopped(void)
{
    return atomic_load_explicit(&stopped, memory_order_relaxed);
}

bool session_owns_process(void)
{
    return owner && owner == system_process_id();
}

static bool pass_gate(uint64_t patience_ns)
{
    uint64_t deadline = 0;
    for (uint32_t seen = gate; !stopped; seen = gate) {
        if (seen < ONE_FORK) {
            if (atomic_compare_exchange_weak(&gate, &seen, seen + 1))
                return true;
            continue;
        }
        uint64_t now = system_now_ns();
        if (!deadline)
            deadline = patience_ns ? now + patience_ns : UINT64_MAX;
        if (now >= deadline)
            return false;
        system_wait(&gate, seen, patience_ns ? deadline - now : 0);
    }
    return false;
}

static void leave_gate(void)
{
    if (atomic_fetch_sub(&gate, 1) >= ONE_FORK)
        system_wake(&gate, INT32_MAX);
}

void session_before_fork(void)
{
    this_thread.forking = true;
    /* In the child of a raw clone the gate may count threads that were not copied. */
    if (!session_owns_process())
        session_stop();
    atomic_fetch_add(&gate, ONE_FORK);
    for (uint32_t seen = gate; owner && seen & SESSIONS; seen = gate)
        system_wait(&gate, seen, 0);
}

void session_after_fork(bool in_child)
{
    if (in_child) {
        gate = 0;
        owner = owner ? system_process_id() : 0;
    } else {
        atomic_fetch_sub(&gate, ONE_FORK);
        if (!stopped)
            system_wake(&gate, INT32_MAX);
    }
    this_thread.forking = false;
}

void session_stop_and_wait(void)
{
    session_before_fork();
    session_stop();
    session_after_fork(false);
    system_wake(&gate, INT32_MAX);
}

static void work_in_default_environment(void *argument)
{
    const struct job *job = argument;
    unsigned host_mxcsr = _mm_getcsr();
    fpu_control_t host_control, default_control = _FPU_DEFAULT;
    _FPU_GETCW(host_control);
    /* printf and strtod round by the x87 mode. Loading it would deliver a pending exception. */
    bool rounds_otherwise = host_control & _FPU_RC_ZERO;
    if (rounds_otherwise)
        _FPU_SETCW(default_control);
    _mm_setcsr(DEFAULT_MXCSR);
    locale_t host_locale = uselocale(c_locale);

    job->work(job->argument);

    uselocale(host_locale);
    _mm_setcsr(host_mxcsr);
    if (rounds_otherwise)
        _FPU_SETCW(host_control);
}

static bool run(enum ledger_account account, struct job job, uint64_t patience_ns)
{
    if (this_thread.inside || this_thread.forking || !session_owns_process())
        return false;
    signal_mask host_mask = system_block_signals();
    bool ran = pass_gate(patience_ns);
    if (ran) {
        int host_errno = errno;
        this_thread.inside = true;
        enum ledger_account previous = ledger_switch(account);
        ran = stack_run(work_in_default_environment, &job);
        ledger_switch(previous);
        this_thread.inside = false;
        errno = host_errno;
        leave_gate();
    }
    system_restore_signals(host_mask);
    return ran;
}

bool session_run(enum ledger_account account, session_work *work, void *argument)
{
    return run(account, (struct job){work, argument}, 0);
}

bool session_try(enum ledger_account account, session_work *work, void *argument)
{
    return run(account, (struct job){work, argument}, HOOK_PATIENCE_NS);
}

bool session_run_last(enum ledger_account account, session_work *work, void *argument)
{
    return run(account, (struct job){work, argument}, LAST_PATIENCE_NS);
}
