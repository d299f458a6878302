/*
 * A stop looks like a signal to a system call that is under way. Most waits then start again by
 * themselves, but epoll_wait and its kin fail, and a long write comes back short. So a thread is
 * stopped only in a wait of the first sort. One that computes may enter any call at any moment, so
 * it is stopped only on request, after a while without one. The kernel lets it go if we die.
 */
#include "snapshot/threads.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/phrase.h"
#include "examine/waits.h"
#include "watch/remote.h"

enum {
    MOST_THREADS = 512,
    FROZEN_BYTES = 64 << 10,
    RED_ZONE_BYTES = 128,
    TRIES = 40,
    TRY_PAUSE_US = 1000,
    RESTART_UNLESS_HANDLED = 514, /* the kernel's ERESTARTNOHAND */
};

static bool restarts_by_itself(pid_t pid, const struct wait *wait)
{
    static const long calls[] = {
        SYS_nanosleep, SYS_clock_nanosleep, SYS_restart_syscall, SYS_pause,
        SYS_futex,     SYS_wait4,           SYS_waitid,          SYS_poll,
        SYS_ppoll,     SYS_select,          SYS_pselect6,        SYS_rt_sigsuspend};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (wait->number == calls[i])
            return true;
    struct stat file;
    return wait->number == SYS_read &&
           !stat(phrase_format("/proc/%d/fd/%lu", pid, wait->first_argument).text, &file) &&
           S_ISFIFO(file.st_mode);
}

struct progress {
    uint64_t user_ticks,
        calls; /* the latter changes when it reads, writes, sleeps or stays long in the kernel */
};

static struct progress read_progress(pid_t pid, pid_t thread)
{
    static const char *const names[] = {"stat", "io", "status"};
    struct progress progress = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        FILE *file = remote_file(pid, phrase_format("task/%d/%s", thread, names[i]).text);
        for (char line[1024]; file && fgets(line, sizeof line, file);)
            if (!i && strchr(line, ')')) /* NOLINTNEXTLINE(cert-err34-c): the kernel wrote it */
                sscanf(strrchr(line, ')'), ") %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %lu %lu",
                       &progress.user_ticks, &progress.calls);
            else if (!strncmp(line, "sysc", 4) || !strncmp(line, "voluntary", 9))
                progress.calls += strtoull(line + strcspn(line, ":") + 1, NULL, 10);
        if (file)
            fclose(file);
    }
    return progress;
}

static bool has_only_computed(pid_t pid, pid_t thread, struct progress before)
{
    struct progress now = read_progress(pid, thread);
    return now.user_ticks > before.user_ticks && now.calls == before.calls;
}

static bool has_line(pid_t pid, pid_t thread, const char *name, const char *start)
{
    FILE *file = remote_file(pid, phrase_format("task/%d/%s", thread, name).text);
    bool found = false;
    for (char line[1024]; file && !found && fgets(line, sizeof line, file);)
        found = !strncmp(line, start, strlen(start));
    if (file)
        fclose(file);
    return found;
}

/* A timed wait goes on through restart_syscall, which a seccomp filter may punish. */
static bool is_filtered(pid_t pid, pid_t thread)
{
    return has_line(pid, thread, "status", "Seccomp:\t1") ||
           has_line(pid, thread, "status", "Seccomp:\t2");
}

/*
 * Signals for the process are addressed to its first thread, and SIGCHLD to the one that forked.
 * While that is traced even ignored ones are queued, and interrupt another thread.
 */
static bool draws_signals(pid_t pid, pid_t thread)
{
    return thread == pid || has_line(pid, thread, "children", "");
}

/* Whether a signal could make a call of any other thread fail. */
static bool has_fragile_sibling(pid_t pid, thread_list threads, pid_t thread, bool deep)
{
    for (size_t i = 0; i < threads.count; i++) {
        struct wait wait = waits_read(pid, threads.items[i]);
        if (threads.items[i] != thread && (wait.sleeps ? !restarts_by_itself(pid, &wait) : !deep))
            return true;
    }
    return false;
}

static void freeze_stack(struct subject *subject, uintptr_t sp)
{
    char *copy = pool_allocate(&subject->pool, 1, FROZEN_BYTES);
    long bytes = source_copy(&subject->source, copy, sp - RED_ZONE_BYTES, FROZEN_BYTES);
    if (bytes > 0)
        *LIST_ADD(&subject->pool, subject->stacks) =
            (struct frozen_stack){sp - RED_ZONE_BYTES, (size_t)bytes, copy};
}

static bool stop_and_read(struct subject *subject, pid_t thread)
{
    if (ptrace(PTRACE_SEIZE, thread, NULL, NULL))
        return false;
    double began_ms = clock_now_ms();
    ptrace(PTRACE_INTERRUPT, thread, NULL, NULL);
    /* Left unreaped, a signal that came first is still delivered if we die now. */
    siginfo_t stop = {0};
    struct user_regs_struct registers;
    bool read = !waitid(P_PID, (id_t)thread, &stop, WSTOPPED | WEXITED | WNOWAIT | __WALL) &&
                !ptrace(PTRACE_GETREGS, thread, NULL, &registers);
    bool is_ours = stop.si_status >> 8 == PTRACE_EVENT_STOP;
    /* It may have entered another wait since we looked. */
    if (read && stop.si_status == (SIGTRAP | PTRACE_EVENT_STOP << 8) &&
        (long)registers.orig_rax >= 0 && (long)registers.rax == -EINTR)
        ptrace(PTRACE_POKEUSER, thread, offsetof(struct user_regs_struct, rax),
               (long)-RESTART_UNLESS_HANDLED);
    if (read) {
        *LIST_ADD(&subject->pool, subject->threads) = subject_registers(&registers);
        freeze_stack(subject, registers.rsp);
    }
    ptrace(PTRACE_DETACH, thread, NULL, (long)(is_ours ? 0 : stop.si_status));
    subject->stopped_ms = fmax(subject->stopped_ms, clock_now_ms() - began_ms);
    return read;
}

/* If the terminal suspended us meanwhile, the thread would stay stopped. */
static bool stop_briefly(struct subject *subject, pid_t thread)
{
    sigset_t suspending, before;
    sigemptyset(&suspending);
    sigaddset(&suspending, SIGTSTP);
    sigaddset(&suspending, SIGTTIN);
    sigaddset(&suspending, SIGTTOU);
    sigprocmask(SIG_BLOCK, &suspending, &before);
    bool read = stop_and_read(subject, thread);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return read;
}

/* False if nothing is known of it. */
static bool read_thread(struct subject *subject, thread_list threads, pid_t thread, bool deep,
                        int *tries_left)
{
    bool is_spared = is_filtered(subject->pid, thread) ||
                     (draws_signals(subject->pid, thread) &&
                      has_fragile_sibling(subject->pid, threads, thread, deep));
    struct wait wait = waits_read(subject->pid, thread);
    struct progress before =
        wait.sleeps ? (struct progress){0} : read_progress(subject->pid, thread);
    for (int tries = 0; tries < TRIES && !wait.sleeps && (deep || --*tries_left > 0); tries++) {
        usleep(TRY_PAUSE_US);
        wait = waits_read(subject->pid, thread);
    }
    bool may_stop = wait.sleeps ? restarts_by_itself(subject->pid, &wait)
                                : deep && has_only_computed(subject->pid, thread, before);
    if (may_stop && !is_spared && stop_briefly(subject, thread))
        return true;
    if (!wait.sleeps)
        return false;
    *LIST_ADD(&subject->pool, subject->threads) = wait.registers;
    freeze_stack(subject, wait.registers.values[REGISTER_SP]);
    return true;
}

void threads_read(struct subject *subject, bool deep)
{
    bool knows_all = true;
    int tries_left = 8 * TRIES;
    thread_list threads = waits_list_threads(&subject->pool, subject->pid);
    for (size_t i = 0; i < threads.count && i < MOST_THREADS; i++)
        knows_all &= read_thread(subject, threads, threads.items[i], deep, &tries_left);
    if (!knows_all && !deep)
        *LIST_ADD(&subject->pool, subject->notices) =
            "what only a busy thread's variables lead to has no name; --deep stops such threads "
            "for a moment";
}
