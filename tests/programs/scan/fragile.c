/*
 * Waits that a careless snapshot would disturb. Each prints a line, waits for the end of standard
 * input, and exits with 1 if a call has failed.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *volatile typed; /* so that variables are looked for */

static int filtered(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_restart_syscall, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) ||
           write(1, "\n", 1) != 1 || poll(&(struct pollfd){0, POLLIN, 0}, 1, 600000) != 1;
}

static void *wait_for_input(void *unused)
{
    struct epoll_event event = {.events = EPOLLIN};
    int set = epoll_create1(0);
    exit(unused || epoll_ctl(set, EPOLL_CTL_ADD, 0, &event) || write(1, "\n", 1) != 1 ||
         epoll_wait(set, &event, 1, -1) != 1);
}

static int ignoring(void)
{
    pid_t parent = getpid();
    if (!fork()) {
        while (getppid() == parent)
            kill(parent, SIGWINCH);
        _exit(0);
    }
    pthread_t thread;
    return pthread_create(&thread, NULL, wait_for_input, NULL) || pthread_join(thread, NULL);
}

int main(int count, char **arguments)
{
    typed = calloc(1, 1 << 20);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    return strcmp(arguments[count - 1], "filtered") ? ignoring() : filtered();
}
