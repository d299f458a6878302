#include "lifecycle/summary.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/heap.h"
#include "base/helper.h"
#include "base/log.h"
#include "base/system.h"
#include "context/modules.h"
#include "measure/request.h"
#include "profile/file.h"
#include "profile/profile.h"
#include "state/settings.h"

enum { MAX_ARGUMENTS = 9 };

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
    if (!summary_is_ours() || !library || !helper_find_command(command_path, library->path))
        return;

    size_t count = 0, kept = 0;
    while (environment[count])
        count++;
    command_environment = heap_allocate(HEAP_CONTEXTS, (count + 1) * sizeof *environment);
    for (size_t i = 0; command_environment && i < count; i++)
        if (strncmp(environment[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0 &&
            (command_environment[kept] = heap_copy_text(HEAP_CONTEXTS, environment[i])))
            kept++;
}

/* Starts `body` in a process that shares our memory, and waits until that has ended. */
static int run_helper(int (*body)(void *), struct spawn *spawn, int exit_signal, char *stack_top)
{
    int helper = helper_start(body, spawn, exit_signal, stack_top);
    if (helper < 0)
        spawn->error = -helper;
    return helper < 0 ? 0 : helper_wait(helper);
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
    spawn->error = helper_exec(command_path, spawn->arguments, command_environment);
    return 0;
}

static int wait_for_command(void *argument)
{
    static _Alignas(16) char stack[HELPER_STACK_BYTES];
    struct spawn *spawn = argument;
    helper_restore_default_action(SIGCHLD);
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

bool summary_can_begin_early(void)
{
    return settings.command_pid && !settings.printer_pid &&
           settings.main_pid == system_process_id() &&
           settings.command_pid == system_call(SYS_getppid) && __libc_single_threaded &&
           profile_exists() && profile_is_writable();
}

void summary_begin_early(void)
{
    siginfo_t signal = {.si_signo = SIGCHLD, .si_code = SI_QUEUE};
    signal.si_pid = system_process_id();
    signal.si_value.sival_int = REQUEST_SUMMARY;
    system_call(SYS_rt_sigqueueinfo, settings.command_pid, SIGCHLD, &signal);
}
