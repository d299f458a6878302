#include "lifecycle/sandbox.h"

#include <linux/audit.h>
#include <linux/seccomp.h>

#include "base/memory.h"
#include "base/system.h"
#include "lifecycle/environment.h"
#include "lifecycle/finish.h"
#include "probes/cancellation.h"
#include "probes/probes.h"
#include "scan/ticker.h"
#include "state/health.h"
#include "state/session.h"
#include "state/settings.h"
#include "state/termination.h"
#include "work/work.h"

/* Every call that the library makes, itself or through libc. redspy-safety(7) has the same list. */
/* clang-format off */
static const uint32_t our_calls[] = {
    SYS_brk, SYS_clock_gettime, SYS_clone, SYS_close, SYS_close_range, SYS_dup2, SYS_execve,
    SYS_faccessat, SYS_fchown, SYS_geteuid,
    SYS_fcntl, SYS_fstat, SYS_ftruncate, SYS_futex, SYS_getcwd, SYS_getpgid, SYS_getpid, SYS_getppid,
    SYS_getrusage, SYS_gettid, SYS_ioctl, SYS_kill, SYS_madvise, SYS_membarrier,
    SYS_mincore, SYS_mkdirat, SYS_mmap, SYS_mprotect, SYS_munmap, SYS_newfstatat, SYS_openat,
    SYS_pipe2, SYS_poll, SYS_pread64, SYS_prlimit64, SYS_process_vm_writev, SYS_read, SYS_readlinkat,
    SYS_rt_sigaction, SYS_rt_sigpending, SYS_rt_sigprocmask, SYS_rt_sigqueueinfo, SYS_rt_sigreturn,
    SYS_rt_sigtimedwait, SYS_rt_tgsigqueueinfo, SYS_sched_getaffinity, SYS_sigaltstack,
    SYS_sysinfo, SYS_tgkill, SYS_uname, SYS_unlinkat, SYS_wait4, SYS_write,
};
/* clang-format on */

/* What libc adds to start and end the thread of REDSPY_EVERY, as it must in each forked child. */
static const uint32_t calls_for_threads[] = {SYS_clone3, SYS_exit, SYS_rseq, SYS_set_robust_list};

/* What sampling adds. It makes no perf_event_open once there is any filter. */
static const uint32_t calls_for_work[] = {SYS_timer_create, SYS_timer_delete, SYS_timer_settime};

/* Without these, a process whose fatal signal we have caught could not die of it. */
static const uint32_t calls_for_dying[] = {SYS_getpid, SYS_gettid, SYS_rt_sigaction, SYS_tgkill};

/* What a filter's accumulator may hold at an instruction, for one call with any arguments. */
enum holding { NUMBER = 1, ARCHITECTURE = 2, ANYTHING = 4 };

static bool punishes(uint32_t verdict)
{
    uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    return action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG &&
           action != SECCOMP_RET_ERRNO && action != SECCOMP_RET_TRACE &&
           action != SECCOMP_RET_USER_NOTIF;
}

static bool refuses(uint32_t verdict)
{
    uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    return action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG;
}

static bool passes(const struct sock_filter *test, uint32_t value)
{
    switch (BPF_OP(test->code)) {
    case BPF_JEQ:
        return value == test->k;
    case BPF_JGT:
        return value > test->k;
    case BPF_JGE:
        return value >= test->k;
    default:
        return value & test->k;
    }
}

static uint8_t holding_after(const struct sock_filter *step, uint8_t before)
{
    if (step->code == (BPF_LD | BPF_W | BPF_ABS))
        return step->k == offsetof(struct seccomp_data, nr)     ? NUMBER
               : step->k == offsetof(struct seccomp_data, arch) ? ARCHITECTURE
                                                                : ANYTHING;
    unsigned class = BPF_CLASS(step->code);
    return class == BPF_ST || class == BPF_STX || class == BPF_LDX ? before : ANYTHING;
}

/* Jumps only go forward, so one pass follows every path that the arguments could choose. */
static bool may_give(bool (*is_bad)(uint32_t verdict), const struct sock_filter *steps,
                     size_t count, uint32_t call)
{
    uint8_t reached[BPF_MAXINSNS + UINT8_MAX + 1] = {ANYTHING};
    for (size_t at = 0; at < count; at++) {
        const struct sock_filter *step = &steps[at];
        uint8_t held = reached[at], *next = &reached[at + 1];
        if (BPF_CLASS(step->code) == BPF_RET) {
            if (held && (BPF_RVAL(step->code) != BPF_K || is_bad(step->k)))
                return true;
        } else if (BPF_CLASS(step->code) != BPF_JMP) {
            *next |= held ? holding_after(step, held) : 0;
        } else if (BPF_OP(step->code) == BPF_JA) {
            next[step->k < count - at ? step->k : 0] |= held;
        } else {
            uint8_t either_way = BPF_SRC(step->code) == BPF_K ? held & ANYTHING : held;
            next[step->jt] |= either_way;
            next[step->jf] |= either_way;
            next[passes(step, call) ? step->jt : step->jf] |= held & NUMBER;
            next[passes(step, AUDIT_ARCH_X86_64) ? step->jt : step->jf] |= held & ARCHITECTURE;
        }
    }
    return false;
}

struct judgement {
    const struct sock_fprog *filter;
    bool dangerous, hinders_dying;
};

/* What cannot be read the kernel will refuse: libraries try NULL to see what it supports. */
static void judge(void *argument)
{
    struct judgement *judgement = argument;
    struct sock_fprog filter;
    struct sock_filter steps[BPF_MAXINSNS];
    judgement->dangerous = false;
    if (!memory_read(&filter, (uintptr_t)judgement->filter, sizeof filter) ||
        filter.len > BPF_MAXINSNS ||
        !memory_read(steps, (uintptr_t)filter.filter, filter.len * sizeof *steps))
        return;
    for (size_t i = 0; i < COUNT_OF(our_calls); i++)
        judgement->dangerous |= may_give(punishes, steps, filter.len, our_calls[i]);
    for (size_t i = 0; i < COUNT_OF(calls_for_threads) && settings.every_seconds > 0; i++)
        judgement->dangerous |= may_give(punishes, steps, filter.len, calls_for_threads[i]);
    for (size_t i = 0; i < COUNT_OF(calls_for_work) && settings.work; i++)
        judgement->dangerous |= may_give(punishes, steps, filter.len, calls_for_work[i]);
    for (size_t i = 0; i < COUNT_OF(calls_for_dying); i++)
        judgement->hinders_dying |= may_give(refuses, steps, filter.len, calls_for_dying[i]);
}

void sandbox_before_filter(const struct sock_fprog *filter)
{
    struct judgement judgement = {filter, .dangerous = true};
    cancellation_note_filter();
    if (!session_owns_process())
        return;
    if (filter)
        session_run(LEDGER_SETUP, judge, &judgement);
    work_before_filter(judgement.dangerous);
    if (judgement.hinders_dying)
        termination_unwatch();
    if (!judgement.dangerous)
        return;
    health_report_loss("recording stops at a seccomp filter that forbids redspy's system calls");
    finish_image();
    probes_stop();
    environment_call_off_run();
    termination_unwatch();
    session_stop_and_wait();
    ticker_stop();
}
