#include "commands/witness.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Some senders go through a job's processes one by one. */
static const struct timespec patience = {.tv_nsec = 20 * 1000 * 1000};

/* Whoever signals redspy by its name or its arguments must not reach the witness too. */
static void change_name(char *const *command)
{
    while (command[1])
        command++;
    char *end = *command + strlen(*command);
    memset(program_invocation_name, 0, (size_t)(end - program_invocation_name));
    prctl(PR_SET_NAME, "signal-witness");
}

__attribute__((noreturn)) static void answer(int socket)
{
    for (int number; read(socket, &number, sizeof number) == sizeof number;) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, number);
        bool seen = sigtimedwait(&only, NULL, &patience) == number;
        send(socket, &seen, sizeof seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

struct witness witness_start(char *const *command)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return (struct witness){-1, -1};
    pid_t pid = fork();
    close(ends[pid != 0]);
    if (pid != 0)
        return (struct witness){pid, ends[0]};
    change_name(command);
    answer(ends[1]);
}

bool witness_saw(struct witness witness, int number)
{
    bool seen = false;
    return send(witness.socket, &number, sizeof number, MSG_NOSIGNAL) == sizeof number &&
           read(witness.socket, &seen, sizeof seen) == sizeof seen && seen;
}

void witness_stop(struct witness witness)
{
    close(witness.socket);
    if (witness.pid > 0) {
        kill(witness.pid, SIGKILL);
        waitpid(witness.pid, NULL, 0);
    }
}
