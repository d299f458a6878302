/* A worker that takes the steps which its arguments name, and then holds a wasteful table. */
#include <grp.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>

#include "safety.h"

enum { NOBODY = 65534, STATES = 2 * MIB };

static __attribute__((noinline)) void make_states(void)
{
    static int64_t *states;
    states = opaque(malloc(STATES * sizeof *states));
    CHECK(states);
    uint32_t noise = 1;
    for (size_t i = 0; i < STATES; i++)
        states[i] = (noise = noise * 1664525 + 1013904223) >> 30;
}

/* Only the child returns. */
static void fork_and_wait(void)
{
    pid_t child = fork();
    if (child)
        exit(status_of(child) != 0);
}

static void take(const char *step, char **rest)
{
    if (!strcmp(step, "fork"))
        fork_and_wait();
    else if (!strcmp(step, "setuid"))
        CHECK(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
    else if (!strcmp(step, "seteuid"))
        CHECK(!seteuid(NOBODY));
    else if (!strcmp(step, "setfsuid"))
        setfsuid(NOBODY);
    else if (!strcmp(step, "syscall"))
        CHECK(!syscall(SYS_setresuid, NOBODY, NOBODY, NOBODY));
    else if (!strcmp(step, "chroot"))
        CHECK(!chroot("jail") && !chdir("/"));
    else if (!strcmp(step, "undumpable"))
        CHECK(!prctl(PR_SET_DUMPABLE, 0));
    else if (!strcmp(step, "closefrom"))
        closefrom(3);
    else if (!strcmp(step, "close_range"))
        CHECK(!close_range(3, ~0U, 0) && !syscall(SYS_close_range, 3, ~0U, 0));
    else if (!strcmp(step, "close"))
        for (int number = 3; number < 5000; number++)
            close(number);
    else if (!strcmp(step, "open")) /* on both sides of redspy's descriptors */
        CHECK(dup2(1, 3) == 3 && (dup2(1, 4500) == 4500 || errno == EBADF));
    else if (!strcmp(step, "closed"))
        CHECK(fcntl(3, F_GETFD) < 0 && fcntl(4500, F_GETFD) < 0);
    else if (!strcmp(step, "no_files"))
        limit(RLIMIT_NOFILE, 0);
    else if (!strcmp(step, "failed_exec"))
        CHECK(execv("/nonexistent", rest) < 0);
    else
        CHECK(!strcmp(step, "exec") && !execv("/proc/self/exe", rest));
}

int main(int count, char **words)
{
    for (int i = 1; i < count; i++)
        take(words[i], &words[i]);
    make_states();
    SAY("done\n");
    return 0;
}
