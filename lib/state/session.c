#include "state/session.h"

#include <errno.h>
#include <fpu_control.h>
#include <locale.h>
#include <stdatomic.h>
#include <sys/single_threaded.h>
#include <xmmintrin.h>

#include "base/lock.h"
#include "base/stack.h"
#include "base/system.h"
#include "state/gate.h"
#include "state/thread.h"

enum { DEFAULT_MXCSR = 0x1f80, HOOK_PATIENCE_NS = 100000000, FORK_PATIENCE_NS = 2000000000 };

/*
 * Sessions for detection can be long, and pass both gates. A fork waits for those at the first,
 * so that hooks are held up only while it really forks.
 */
static struct gate long_sessions, all_sessions;

/* Threads fork in turn, or the gate might never open between their forks. */
static struct lock fork_turn;

static _Atomic pid_t owner;
_Atomic bool session_stopped;
static __thread bool forks_unseen; /* this fork is by a process that our state does not describe */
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
    session_stopped = true;
    owner = 0;
}

bool session_owns_process(void)
{
    return owner && owner == system_process_id();
}

void session_before_fork(void)
{
    this_thread.forking = true;
    /* In the child of a raw clone the gates may count threads that were not copied, and in that of
     * vfork they are the parent's. */
    forks_unseen = !session_owns_process();
    if (forks_unseen)
        return;
    if (!__libc_single_threaded)
        lock_acquire(&fork_turn);
    gate_close(&long_sessions);
    gate_close(&all_sessions);
    gate_open(&long_sessions);
}

void session_after_fork(bool in_child)
{
    this_thread.forking = false;
    if (forks_unseen) {
        if (in_child)
            session_stop();
        return;
    }
    if (!session_stopped && in_child) {
        long_sessions.state = all_sessions.state = 0;
        owner = system_process_id();
    } else if (!session_stopped) {
        gate_open(&all_sessions);
    }
    lock_release(&fork_turn);
}

void session_stop_and_wait(void)
{
    gate_close(&all_sessions);
    session_stop();
    gate_open(&all_sessions);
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

static bool run_inside_gates(enum ledger_account account, struct job job)
{
    int host_errno = errno;
    this_thread.inside = true;
    enum ledger_account previous = ledger_switch(account);
    bool ran = stack_run(work_in_default_environment, &job);
    ledger_switch(previous);
    this_thread.inside = false;
    errno = host_errno;
    return ran;
}

bool session_is_possible(void)
{
    return !this_thread.inside && !this_thread.forking && session_owns_process();
}

static bool run(enum ledger_account account, struct job job, bool for_hook, uint64_t patience_ns)
{
    if (!session_is_possible())
        return false;
    bool is_long = account == LEDGER_DETECTION, ran = false;
    signal_mask host_mask = system_block_signals();
    if (!is_long || gate_enter(&long_sessions, for_hook ? HOOK_PATIENCE_NS : GATE_FOREVER)) {
        if (gate_enter(&all_sessions, patience_ns)) {
            ran = !session_stopped && run_inside_gates(account, job);
            gate_leave(&all_sessions);
        }
        if (is_long)
            gate_leave(&long_sessions);
    }
    system_restore_signals(host_mask);
    return ran;
}

bool session_run(enum ledger_account account, session_work *work, void *argument)
{
    return run(account, (struct job){work, argument}, false, FORK_PATIENCE_NS);
}

bool session_try(enum ledger_account account, session_work *work, void *argument)
{
    return run(account, (struct job){work, argument}, true, FORK_PATIENCE_NS);
}

bool session_run_at_once(enum ledger_account account, session_work *work, void *argument)
{
    return run(account, (struct job){work, argument}, true, 0);
}
