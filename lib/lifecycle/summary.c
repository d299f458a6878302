#include "lifecycle/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/heap.h"
#include "base/log.h"
#include "base/system.h"
#include "context/modules.h"
#include "profile/file.h"
#include "profile/profile.h"
#include "state/settings.h"

enum { HELPER_STACK_BYTES = 16384, MAX_ARGUMENTS = 9 };

static char command_path[PATH_MAX];
static char **command_environment;

struct spawn {
    const char *arguments[MAX_ARGUMENTS];
    int stream;
    int error, status; /* the helpers share our memory, and answer here */
};

bool summary_is_ours(void)
{
    return settings.printer_pid == system_process_id();
}

void summary_prepare(char *const *environment)
{
    const struct module *library = module_at((uintptr_t)summary_prepare);
    const char *last_slash = library ? strrchr(library->path, '/') : NULL;
    if (!summary_is_ours() || !last_slash)
        return;
    snprintf(command_path, sizeof command_path, "%.*s/../bin/redspy",
             (int)(last_slash - library->path), library->path);

    size_t count = 0, kept = 0;
    while (environment[count])
        count++;
    command_environment = heap_allocate(HEAP_CONTEXTS, (count + 1) * sizeof *environment);
    for (size_t i = 0; command_environment && i < count; i++)
        if (strncmp(environment[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0 &&
            (command_environment[kept] = heap_copy_text(HEAP_CONTEXTS, environment[i])))
            kept++;
}

static void restore_default_action(int number)
{
    struct kernel_action by_default = {0};
    system_call(SYS_rt_sigaction, number, &by_default, NULL, sizeof(signal_mask));
}

/* Starts `body` in a process that shares our memory, and waits until that has ended. */
static int run_helper(int (*body)(void *), struct spawn *spawn, int exit_signal, char *stack_top)
{
    int status = 0;
    pid_t helper = clone(body, stack_top, CLONE_VM | CLONE_VFORK | exit_signal, spawn);
    if (helper < 0)
        spawn->error = errno;
    else
        while (system_call(SYS_wait4, helper, &status, __WALL, NULL) == -EINTR)
            continue;
    return status;
}

static int become_command(void *argument)
{
    struct spawn *spawn = argument;
    long stream = spawn->stream;
    if (stream < 0)
        stream = system_call(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++) {
        system_call(SYS_dup2, stream, number);
        system_call(SYS_fcntl, number, F_SETFD, 0);
    }
    system_call(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);

    /* The user can interrupt it. Other signals stay blocked: their handlers are the host's. */
    static const int let_through[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    signal_mask blocked = ~(signal_mask)0;
    for (size_t i = 0; i < LENGTH_OF(let_through); i++) {
        restore_default_action(let_through[i]);
        blocked &= ~SIGNAL_BIT(let_through[i]);
    }
    system_restore_signals(blocked);
    spawn->error =
        (int)-system_call(SYS_execve, command_path, spawn->arguments, command_environment);
    return 0;
}

/*
 * A child without an exit signal is invisible to the host's wait and SIGCHLD, but exec would give
 * it one. So that child only starts the command, as a child of its own, and waits for it.
 */
static int wait_for_command(void *argument)
{
    static _Alignas(16) char stack[HELPER_STACK_BYTES];
    struct spawn *spawn = argument;
    restore_default_action(SIGCHLD);
    spawn->status = run_helper(become_command, spawn, SIGCHLD, stack + sizeof stack);
    return 0;
}

void summary_print(bool is_last)
{
    static _Alignas(16) char stack[HELPER_STACK_BYTES];
    static uint64_t news_shown = UINT64_MAX;
    if (!summary_is_ours() || !profile_exists())
        return;
    bool has_news = news_shown != profile_count_news();
    bool wants_cctlib = settings.cctlib_prefix && is_last; /* those files are written once */
    if (!has_news && !wants_cctlib)
        return;
    news_shown = profile_count_news();
    if (!file_is_readable()) {
        if (!settings.quiet)
            log_warn("no summary, since the program can no longer read its profile; "
                     "`redspy finish %s` prints one",
                     settings.output);
        return;
    }
    struct spawn spawn = {.arguments = {"redspy", "finish", "--run", settings.run}};
    const char **next = &spawn.arguments[4];
    descriptors_lock();
    spawn.stream = log_stream();
    descriptors_unlock();
    if (settings.quiet || !has_news || spawn.stream < 0)
        *next++ = "--quiet";
    if (wants_cctlib) {
        *next++ = "--cctlib";
        *next++ = settings.cctlib_prefix;
    }
    *next = settings.output;

    run_helper(wait_for_command, &spawn, 0, stack + sizeof stack);
    if (spawn.error)
        log_warn("no summary, since %s did not start (%s); `redspy report` reads the profile in %s",
                 command_path, system_error_text(spawn.error), settings.output);
    else if (WIFSIGNALED(spawn.status) && WTERMSIG(spawn.status) != SIGPIPE)
        log_warn("the summary was cut short; `redspy report` reads the profile in %s",
                 settings.output);
}
