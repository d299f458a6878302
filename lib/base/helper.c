#include "base/helper.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "base/system.h"

bool helper_find_command(char path[PATH_MAX], const char *library_path)
{
    const char *last_slash = strrchr(library_path, '/');
    if (last_slash)
        snprintf(path, PATH_MAX, "%.*s/../bin/redspy", (int)(last_slash - library_path),
                 library_path);
    return last_slash;
}

int helper_start(int (*body)(void *), void *argument, int flags, char *stack_top)
{
    pid_t helper = clone(body, stack_top, CLONE_VM | CLONE_VFORK | flags, argument);
    return helper < 0 ? -errno : helper;
}

int helper_wait(int pid)
{
    int status = 0;
    while (system_call(SYS_wait4, pid, &status, __WALL, NULL) == -EINTR)
        continue;
    return status;
}

void helper_restore_default_action(int number)
{
    struct kernel_action by_default = {0};
    system_call(SYS_rt_sigaction, number, &by_default, NULL, sizeof(signal_mask));
}

int helper_exec(const char *path, const char *const *arguments, char *const *environment)
{
    /* The user can interrupt it. Other signals stay blocked: their handlers are the host's. */
    static const int let_through[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    signal_mask blocked = ~(signal_mask)0;
    for (size_t i = 0; i < COUNT_OF(let_through); i++) {
        helper_restore_default_action(let_through[i]);
        blocked &= ~SIGNAL_BIT(let_through[i]);
    }
    system_restore_signals(blocked);
    return (int)-system_call(SYS_execve, path, arguments, environment);
}
