#include "lifecycle/finish.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/single_threaded.h>

#include "analysis/registers.h"
#include "base/system.h"
#include "lifecycle/summary.h"
#include "probes/probes.h"
#include "scan/scan.h"
#include "state/session.h"
#include "state/settings.h"
#include "state/signals.h"
#include "state/thread.h"

/* How C++ registers the destructor of a thread_local. exit runs the caller's before all else. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);

enum { DYING_PATIENCE_NS = 1000 * 1000 * 1000 };

/* One thread at a time ends the image. The others wait, lest they cut its work short. */
enum phase { RUNNING, ENDING, ENDED, DYING };
static _Atomic uint32_t phase;
static _Atomic pid_t begun_in; /* the process that has called exit */

/* What has been done already. Only the thread that is ending the image looks. */
static bool scanned, summarized;

struct ending_plan {
    enum ending ending;
    int signal_number;
    bool ends_profile;
    enum phase next; /* RUNNING: the profile is opened again for what still comes */
};

static void carry_out(void *argument)
{
    const struct ending_plan *plan = argument;
    if (settings.scan && !scanned)
        scan_finish(plan->ending);
    scanned = true;
    if (!plan->ends_profile)
        return;
    probes_finish(plan->ending);
    registers_flush();
    profile_end(plan->ending, plan->signal_number);
    if (plan->ending != ENDING_EXEC && !summarized) {
        summarized = true;
        summary_print();
    }
    if (plan->next == RUNNING)
        profile_resume();
}

static bool take_turn(void)
{
    for (;;) {
        uint32_t seen = RUNNING;
        if (atomic_compare_exchange_strong(&phase, &seen, ENDING))
            return true;
        if (seen == ENDED)
            return false;
        /* Without us the signal would have ended the process by now: let it. */
        system_wait(&phase, seen, seen == DYING ? DYING_PATIENCE_NS : 0);
        if (seen == DYING)
            return false;
    }
}

static void finish(struct ending_plan plan)
{
    if (this_thread.inside || this_thread.forking || !session_owns_process())
        return;
    signal_mask host_mask = system_block_signals();
    if (take_turn()) {
        session_run_last(LEDGER_DETECTION, carry_out, &plan);
        phase = plan.next;
        system_wake(&phase, INT32_MAX);
    }
    system_restore_signals(host_mask);
}

void finish_image(enum ending ending)
{
    finish((struct ending_plan){ending, 0, true, ENDED});
}

/*
 * The last snapshot comes before destructors free things. With threads, so does the summary: they
 * run on while we work, and must not be kept running for long among destroyed objects.
 */
void finish_begin_exit(void)
{
    if (!session_owns_process())
        return;
    pid_t process = system_process_id();
    if (atomic_exchange(&begun_in, process) != process)
        finish((struct ending_plan){ENDING_EXIT, 0, !__libc_single_threaded, RUNNING});
}

bool finish_has_begun(void)
{
    return begun_in == system_process_id();
}

static void before_fatal_signal(int number)
{
    finish((struct ending_plan){ENDING_SIGNAL, number, true, DYING});
}

static void resume(void *unused)
{
    (void)unused;
    profile_resume();
    registers_resume();
    scanned = false;
}

void finish_take_back(void)
{
    if (phase == ENDED && session_run_last(LEDGER_CHANNEL, resume, NULL))
        phase = RUNNING;
}

void finish_restart_in_child(void)
{
    phase = RUNNING;
    scanned = summarized = false;
}

static void when_main_returns(void *unused)
{
    (void)unused;
    finish_begin_exit();
}

static void after_destructors(int status, void *unused)
{
    (void)status, (void)unused;
    finish_image(ENDING_EXIT);
}

static void after_quick_exit(void)
{
    finish_image(ENDING_EXIT);
}

void finish_prepare(void)
{
    /* Handlers run in reverse order, and these are the first. */
    on_exit(after_destructors, NULL);
    at_quick_exit(after_quick_exit);
    __cxa_thread_atexit_impl(when_main_returns, NULL, &scanned);
    signals_watch_termination(before_fatal_signal);
}
