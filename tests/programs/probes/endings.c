/* Divides 100 times, then goes on as its argument says. */
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes.h"

static NOINLINE void work(uint64_t times)
{
    for (uint64_t i = 0; i < times; i++)
        divide(i, 2);
}

int main(int count, char **arguments)
{
    const char *how = arguments[count - 1];
    char *again[] = {arguments[0], "return", NULL};
    pid_t child;
    int status = 0;
    work(100);
    if (!strcmp(how, "fork") && !fork())
        work(10);
    if (!strcmp(how, "vfork") && !vfork()) { /* NOLINT(clang-analyzer-*): it is the subject */
        work(10);                            /* NOLINT(clang-analyzer-*) */
        _exit(0);
    }
    if (!strcmp(how, "spawn"))
        posix_spawn(&child, again[0], NULL, NULL, again, environ);
    if (!strcmp(how, "exec"))
        execv(again[0], again);
    if (!strcmp(how, "failed-exec") && execv("/", again))
        work(10);
    if (!strcmp(how, "_exit"))
        _exit(0);
    if (!strcmp(how, "SIGTERM"))
        raise(SIGTERM);
    if (!strcmp(how, "failed-exec-SIGKILL"))
        execv("/", again);
    if (strstr(how, "SIGKILL")) {
        usleep(1100 * 1000);
        work(1000);
        raise(SIGKILL);
    }
    wait(&status);
    return status != 0;
}
