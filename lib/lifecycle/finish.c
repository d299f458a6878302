#include "lifecycle/finish.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/registers.h"
#include "base/log.h"
#include "base/system.h"
#include "base/usage.h"
#include "lifecycle/environment.h"
#include "lifecycle/rights.h"
#include "lifecycle/summary.h"
#include "probes/probes.h"
#include "profile/profile.h"
#include "scan/scan.h"
#include "state/session.h"
#include "state/settings.h"
#include "state/termination.h"
#include "work/work.h"

/* How C++ registers the destructor of a thread_local. exit runs the caller's before all else. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);

enum { DYING_PATIENCE_NS = 1000000000, EXEC_RETRY_NS = 1000000000 };

/* One thread at a time ends the image. The others wait, lest they cut its work short. */
enum phase { RUNNING, ENDING, ENDED, DYING };
static _Atomic uint32_t phase;
static _Atomic pid_t begun_in; /* the process that has called exit */

/* Only the thread that is ending the image looks at these. */
static bool scanned;
static uint64_t scanned_ns;
static uint64_t inherited_peak_bytes;

struct ending_plan {
    enum ending ending;
    int signal_number;
    enum { SCAN_ONLY, END_PROFILE, SUMMARIZE } extent;
    enum phase next; /* RUNNING: the profile is opened again for what still comes */
    bool hands_over; /* to a program that is meant to record too */
    bool goes_on;    /* the program may yet run for long */
};

static void go_on(void)
{
    scan_resume();
    probes_resume();
    registers_resume();
    scanned = false;
}

static uint64_t peak_with_earlier_images(void)
{
    return (uint64_t)usage_ask_kernel().ru_maxrss * 1024;
}

/* Without the scan nothing else would leave a profile, and a budget on the peak would pass. */
static bool has_large_peak(void)
{
    enum { GROWTH_BYTES = 1 << 20 };
    uint64_t peak = peak_with_earlier_images();
    return peak >= PROFILE_LARGE_PROCESS_BYTES && peak >= inherited_peak_bytes + GROWTH_BYTES &&
           usage_measure().peak_rss_bytes >= PROFILE_LARGE_PROCESS_BYTES;
}

static void carry_out(void *argument)
{
    const struct ending_plan *plan = argument;
    /* A search of PATH fails to exec many times in a row. */
    bool is_retry =
        plan->ending == ENDING_EXEC && scanned_ns && system_now_ns() - scanned_ns < EXEC_RETRY_NS;
    bool scans = settings.scan && !scanned && !is_retry;
    if (scans) {
        scan_finish(plan->ending);
        profile_note_news();
    }
    scanned = true;
    if (plan->extent == SCAN_ONLY)
        return;
    if (!plan->goes_on)
        scan_conclude();
    probes_finish(plan->ending == ENDING_EXIT && !plan->goes_on);
    work_write();
    registers_flush();
    if (!settings.scan && !profile_exists() && has_large_peak())
        profile_create();
    profile_end(plan->ending, plan->signal_number,
                plan->hands_over ? rights_obstacle_to_exec() : NULL);
    if (plan->extent == SUMMARIZE)
        summary_print(plan->next != RUNNING);
    if (scans)
        scanned_ns = system_now_ns(); /* only now, as a summary can take seconds */
    if (plan->next == RUNNING)
        profile_resume();
    if (plan->goes_on)
        go_on();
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
    if (!session_is_possible())
        return;
    signal_mask host_mask = system_block_signals();
    if (take_turn()) {
        session_run(LEDGER_DETECTION, carry_out, &plan);
        phase = plan.next;
        system_wake(&phase, INT32_MAX);
    }
    system_restore_signals(host_mask);
}

void finish_image(void)
{
    finish((struct ending_plan){ENDING_EXIT, .extent = SUMMARIZE, ENDED});
}

void finish_before_exec(char *const *environment)
{
    bool preloads = session_is_possible() && environment_preloads_us(environment);
    bool passed_on = preloads || !session_is_possible() || !summary_is_ours();
    finish((struct ending_plan){ENDING_EXEC, .extent = passed_on ? END_PROFILE : SUMMARIZE, ENDED,
                                .hands_over = preloads});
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
        finish((struct ending_plan){
            ENDING_EXIT, .extent = __libc_single_threaded ? SCAN_ONLY : SUMMARIZE, RUNNING});
}

static void keep_stream(void *unused)
{
    (void)unused;
    log_keep_stream();
}

/* Whoever reads a pipe may be waiting for its end, so one is kept open only on the way out. */
void finish_before_stderr_closes(void)
{
    struct stat status = {0};
    system_call(SYS_fstat, STDERR_FILENO, &status);
    if (begun_in == system_process_id() ||
        !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))) {
        session_try(LEDGER_CHANNEL, keep_stream, NULL);
        return;
    }
    finish((struct ending_plan){ENDING_EXIT, .extent = SUMMARIZE, RUNNING, .goes_on = true});
}

static void before_fatal_signal(int number)
{
    finish((struct ending_plan){ENDING_SIGNAL, number, .extent = SUMMARIZE, DYING});
}

static void resume(void *unused)
{
    (void)unused;
    profile_resume();
    go_on();
}

void finish_take_back(void)
{
    if (phase == ENDED && session_run(LEDGER_CHANNEL, resume, NULL))
        phase = RUNNING;
}

void finish_restart_in_child(void)
{
    phase = RUNNING;
    scanned = false;
    scanned_ns = 0;
    inherited_peak_bytes = settings.scan ? 0 : peak_with_earlier_images();
}

static void when_main_returns(void *unused)
{
    (void)unused;
    finish_begin_exit();
}

static void print_last_summary(void *unused)
{
    (void)unused;
    summary_print(true);
}

static void after_destructors(int status, void *unused)
{
    (void)status, (void)unused;
    finish((struct ending_plan){ENDING_EXIT, .extent = END_PROFILE, ENDED});
    if (!session_is_possible() || !(summary_is_ours() || summary_can_begin_early()))
        return;
    fcloseall(); /* all that is left of exit: the program's output comes before ours */
    if (summary_is_ours())
        session_run(LEDGER_CHANNEL, print_last_summary, NULL);
    else
        summary_begin_early();
}

void finish_prepare(void)
{
    /* Handlers run in reverse order, and these are the first. */
    on_exit(after_destructors, NULL);
    at_quick_exit(finish_image);
    __cxa_thread_atexit_impl(when_main_returns, NULL, &scanned);
    termination_watch(before_fatal_signal);
}
