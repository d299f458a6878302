#include "work/work.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/host.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/proc.h"
#include "profile/profile.h"
#include "state/session.h"
#include "state/ticks.h"
#include "work/burst.h"
#include "work/describe.h"
#include "work/watch.h"

/* About 1.5% of a thread's time. */
enum { BURST_NS = 250000, BURST_LINES = 512 };

/* There is one follower. A tick that finds it busy is dropped. */
static struct lock follower_lock;

static struct {
    _Atomic uint64_t ticks;
    _Atomic uint64_t weighed; /* those that time shares are shares of */
    uint64_t bursts, steps;
    uint64_t cpu_before_ns;
} totals;

static bool started, may_watch;
static __thread long last_faults;
static __thread unsigned ticks_to_skip;

struct interruption {
    const siginfo_t *info;
    const ucontext_t *context;
};

static long count_faults(void)
{
    struct rusage usage = {0};
    system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
}

static void follow(const ucontext_t *context)
{
    struct burst burst = {.context = context, .names = true, .time_ns = BURST_NS};
    path.had_faults = count_faults() != last_faults;
    burst_run(&burst);
    last_faults = count_faults();
    totals.weighed += burst.ticks;
    ticks_to_skip = burst.ticks - 1;
    totals.bursts += burst.steps > 0;
    totals.steps += burst.steps;
    for (enum work_kind kind = 0; kind < WORK_KINDS && may_watch; kind++)
        watch_offer(kind, &burst.questions[kind]);
}

static void in_session(void *argument)
{
    const struct interruption *interruption = argument;
    if (interruption->info->si_code != SI_TIMER) {
        lock_acquire(&follower_lock);
        watch_on_signal(interruption->info, interruption->context);
    } else if (lock_try(&follower_lock)) {
        follow(interruption->context);
    } else {
        return;
    }
    lock_release(&follower_lock);
}

static void stop_watching(void *unused)
{
    (void)unused;
    lock_acquire(&follower_lock);
    watch_close();
    lock_release(&follower_lock);
}

static void on_signal(const siginfo_t *info, const ucontext_t *context)
{
    if (!info) {
        session_run(LEDGER_SETUP, stop_watching, NULL);
        return;
    }
    const greg_t *registers = context->uc_mcontext.gregs;
    if (info->si_code == SI_TIMER) {
        totals.ticks++;
        if (ticks_to_skip) {
            ticks_to_skip--;
            return;
        }
        /* A system call leaves its return address in rcx: the time was the kernel's, or ours. */
        bool is_ours = host_is_our_address((uintptr_t)registers[REG_RIP]);
        totals.weighed += !is_ours && registers[REG_RCX] == registers[REG_RIP];
        if (is_ours || registers[REG_RCX] == registers[REG_RIP])
            return;
    }
    session_run_at_once(LEDGER_INSTRUMENTATION, in_session, &(struct interruption){info, context});
}

static uint64_t cpu_time_ns(void)
{
    struct timespec time = {0};
    system_call(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static const char *prepare(void)
{
    char status[4096] = "", byte;
    proc_read(PROC_THREAD_STATUS, status, sizeof status - 1, 0);
    if (*status && !strstr(status, "\nTracerPid:\t0\n"))
        return "a debugger or tracer would stop at each sample";
    /* Filters often punish perf_event_open. */
    may_watch = strstr(status, "\nSeccomp:\t0\n");
    /* Since 5.10 a CPU timer's signal cannot interrupt a system call. */
    if (system_call(SYS_madvise, page_floor((uintptr_t)status), PAGE_BYTES, MADV_POPULATE_READ))
        return "it needs Linux 5.14 or later";
    if (memory_copy(&byte, (uintptr_t)status, 1) != 1)
        return "the system refuses process_vm_writev";
    const char *obstacle = decoder_load();
    if (!obstacle && !burst_start(BURST_LINES))
        return "the system refuses memory for generated code";
    return obstacle;
}

static void begin_sampling(void *unused)
{
    (void)unused;
    const char *obstacle = started ? NULL : prepare();
    if (!obstacle && !(started ? ticks_restart_in_child() : ticks_start(on_signal)))
        obstacle = "the system refuses a CPU timer";
    if (obstacle && !started)
        profile_notice(NOTICE_PROBES, "wasted work was not looked for: %s", obstacle);
    started |= !obstacle;
    memset(&totals, 0, sizeof totals);
    totals.cpu_before_ns = cpu_time_ns();
    sites_forget();
    watch_start();
}

void work_start(void)
{
    if (settings.work)
        session_run(LEDGER_SETUP, begin_sampling, NULL);
}

void work_restart_in_child(void)
{
    if (started)
        session_run(LEDGER_SETUP, begin_sampling, NULL);
}

void work_before_filter(bool is_dangerous)
{
    may_watch = false;
    if (started && is_dangerous)
        ticks_stop();
}

void work_write(void)
{
    if (!started || (!totals.bursts && !profile_exists()))
        return;
    if (ticks_were_displaced())
        profile_notice(NOTICE_PROBES, "wasted work was sampled only until glibc started a thread "
                                      "of its own, as for a timer or asynchronous I/O");
    struct record record;
    lock_acquire(&follower_lock);
    record_begin(&record, "work");
    record_milliseconds(&record, "cpu_ms", cpu_time_ns() - totals.cpu_before_ns);
    record_milliseconds(&record, "timed_ms", totals.ticks * TICKS_INTERVAL_NS);
    record_count(&record, "ticks", totals.weighed);
    record_count(&record, "bursts", totals.bursts);
    record_count(&record, "instructions", totals.steps);
    record_bool(&record, "watchpoints", may_watch && !watch_was_refused());
    record_bool(&record, "threads", !ticks_is_alone());
    describe_sites(&record, totals.weighed);
    record_commit(&record);
    lock_release(&follower_lock);
}
