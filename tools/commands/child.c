#include "commands/child.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/message.h"
#include "base/phrase.h"
#include "commands/witness.h"
#include "measure/request.h"

const char *child_find_program(struct pool *pool, const char *name)
{
    if (strchr(name, '/'))
        return name;
    char *folders = pool_copy(pool, getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin");
    for (const char *folder; (folder = strsep(&folders, ":"));) {
        const char *path = pool_format(pool, "%s/%s", *folder ? folder : ".", name);
        struct stat status;
        if (!stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK))
            return path;
    }
    return NULL;
}

static sigset_t awaited_signals(void)
{
    static const int numbers[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                  SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&set, numbers[i]);
    return set;
}

struct follower {
    bool has_begun;
    pid_t pid; /* -1 if the sequel has run in our own process */
};

static struct follower begin_sequel(struct child_end *end, struct sequel sequel)
{
    end->time_ms = clock_ms_of(CLOCK_REALTIME);
    watcher_stop(&end->watcher);
    pid_t process = fork();
    if (process == 0) {
        /* Another Ctrl-C may cut this short. */
        sigset_t interrupt;
        sigemptyset(&interrupt);
        sigaddset(&interrupt, SIGINT);
        sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
        sequel.function(sequel.argument);
        fflush(stderr);
        _exit(STATUS_OK);
    }
    if (process < 0)
        sequel.function(sequel.argument);
    return (struct follower){true, process};
}

/* See lib/lifecycle/summary.h. A child's own children may be about to end their profiles. */
static bool lets_sequel_begin(const siginfo_t *signal, pid_t child)
{
    if (signal->si_pid != child || signal->si_code != SI_QUEUE ||
        signal->si_value.sival_int != REQUEST_SUMMARY)
        return false;
    FILE *children = remote_file(child, phrase_format("task/%d/children", child).text);
    bool is_alone = children && fgetc(children) == EOF;
    if (children)
        fclose(children);
    return is_alone;
}

static struct follower wait_for(struct witness witness, const sigset_t *awaited,
                                struct child_end *end, struct sequel sequel)
{
    pid_t child = end->pid;
    struct follower follower = {0};
    struct rusage usage = {0};
    while (wait4(child, &end->status, WNOHANG, &usage) == 0) {
        siginfo_t signal;
        if (sigwaitinfo(awaited, &signal) < 0)
            continue;
        if (signal.si_signo == SIGCHLD) {
            if (!follower.has_begun && lets_sequel_begin(&signal, child))
                follower = begin_sequel(end, sequel);
            continue;
        }
        bool has_its_own = witness_saw(witness, signal.si_signo) && getpgid(child) == getpgrp();
        if (!has_its_own && signal.si_pid != child)
            kill(child, signal.si_signo);
    }
    end->peak_rss_bytes = (uint64_t)usage.ru_maxrss * 1024;
    return follower;
}

int child_run(char *const *command, struct child_end *end, struct sequel sequel)
{
    /* The child is told when to go, and answers with the error if it cannot. */
    int channel[2], error = 0;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel))
        return errno;
    sigset_t awaited = awaited_signals(), inherited_mask;
    sigprocmask(SIG_BLOCK, &awaited, &inherited_mask);
    /* An ignored SIGCHLD would discard the exit status. */
    sighandler_t inherited_action = signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0) {
        close(channel[0]);
        if (recv(channel[1], &error, sizeof error, 0) <= 0)
            _exit(126);
        signal(SIGCHLD, inherited_action);
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
        setenv("REDSPY_MAIN_PID", phrase_format("%d", getpid()).text, 1);
        setenv("REDSPY_COMMAND_PID", phrase_format("%d", getppid()).text, 1);
        execvp(command[0], command);
        error = errno;
        _exit(write(channel[1], &error, sizeof error) < 0 ? 126 : 127);
    }
    struct follower follower = {0};
    if (child < 0)
        error = errno;
    close(channel[1]);
    if (child > 0) {
        /* The witness must be there before the command can send a signal. */
        struct witness witness = witness_start(command);
        send(channel[0], &error, sizeof error, MSG_NOSIGNAL);
        end->pid = child;
        watcher_start(&end->watcher, child);
        follower = wait_for(witness, &awaited, end, sequel);
        witness_stop(witness);
        if (read(channel[0], &error, sizeof error) != sizeof error)
            error = 0;
    }
    close(channel[0]);
    if (error)
        watcher_stop(&end->watcher);
    else if (!follower.has_begun)
        follower = begin_sequel(end, sequel);
    if (follower.pid > 0)
        waitpid(follower.pid, NULL, 0);
    return error;
}

int child_exit_like(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    int number = WTERMSIG(status);
    prctl(PR_SET_DUMPABLE, 0); /* a core of ours would replace the program's */
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number;
}
