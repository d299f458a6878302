/* Blocks or resets SIGTRAP in the way that its argument names, and then divides. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "probes.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

uint64_t roomy(void), cramped(void), entered_midway(void);
ASSEMBLY(roomy, "mov $84, %eax; xor %edx, %edx; mov $2, %ecx; div %ecx; mov %eax, %eax; ret");
ASSEMBLY(cramped,
         "mov $84, %eax; mov $2, %ecx; xor %edx, %edx; jz 1f; jmp 2f; 1: div %ecx; 2: ret");
/* Its jump only fits over the instruction before, and the branch to the division is not seen. */
ASSEMBLY(entered_midway, "mov $84, %eax; xor %edx, %edx; mov $2, %ecx; jmp *2f(%rip);"
                         "mov $3, %ecx; 1: div %ecx; ret; .data; 2: .quad 1b; .text");
ASSEMBLY(neighbour, "ret");

static const uint64_t everything = UINT64_MAX;
static sem_t done;

static void show_quotients(void)
{
    sigset_t mask;
    /* These come first, since a thread's first jump probe unblocks SIGTRAP. */
    uint64_t first = cramped(), second = entered_midway();
    __asm__ volatile("mfence" ::: "memory");
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    printf("%lu %lu %lu, blocked %d\n", first, second, roomy(), sigismember(&mask, SIGTRAP));
}

static void held(void)
{
    sighold(SIGTRAP);
    show_quotients();
    sigrelse(SIGTRAP);
    show_quotients();
}

static void old_masks(void)
{
    int before = sigblock(1 << (SIGTRAP - 1));
    show_quotients();
    printf("%x\n", (unsigned)sigsetmask(~0));
    show_quotients();
    printf("%x\n", (unsigned)sigsetmask(before));
}

static void ignored(void)
{
    sigignore(SIGTRAP);
    raise(SIGTRAP);
    show_quotients();
}

static void block_on_return(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    sigaddset(&((ucontext_t *)context)->uc_sigmask, SIGTRAP);
}

static void returned(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = block_on_return, .sa_flags = SA_SIGINFO},
              NULL);
    raise(SIGUSR1);
    show_quotients();
}

static void child(void)
{
    pid_t id = _Fork();
    if (!id) {
        signal(SIGTRAP, SIG_DFL);
        show_quotients();
        _exit(0);
    }
    int status;
    waitpid(id, &status, 0);
    printf("status %d\n", status);
}

static void on_timer(union sigval value)
{
    (void)value;
    show_quotients();
    sem_post(&done);
}

static void timer(void)
{
    timer_t id;
    sem_init(&done, 0, 0);
    timer_create(
        CLOCK_MONOTONIC,
        &(struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer}, &id);
    timer_settime(id, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    sem_wait(&done);
}

static void context(void)
{
    static char stack[65536];
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    sigfillset(&inner.uc_sigmask);
    makecontext(&inner, show_quotients, 0);
    swapcontext(&outer, &inner);
}

static void pending(void)
{
    sigset_t trap;
    sigemptyset(&trap);
    sigaddset(&trap, SIGTRAP);
    sigprocmask(SIG_BLOCK, &trap, NULL);
    raise(SIGTRAP);
    show_quotients();
}

static void raw_mask(void)
{
    printf("%ld\n", syscall(SYS_rt_sigprocmask, SIG_BLOCK, 8, NULL, sizeof everything));
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &everything, NULL, sizeof everything);
    show_quotients();
}

static void raw_action(void)
{
    static const uint64_t by_default[4];
    syscall(SYS_rt_sigaction, SIGTRAP, by_default, NULL, sizeof everything);
    show_quotients();
}

static void inlined(void)
{
#ifdef INLINE_SYSTEM_CALL
    long result = SYS_rt_sigprocmask;
    __asm__ volatile("mov $8, %%r10d; syscall"
                     : "+a"(result)
                     : "D"(SIG_BLOCK), "S"(&everything), "d"(0)
                     : "rcx", "r10", "r11", "memory");
#endif
    show_quotients();
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"held", held},         {"old-masks", old_masks},   {"ignored", ignored},
        {"returned", returned}, {"child", child},           {"timer", timer},
        {"context", context},   {"pending", pending},       {"raw-mask", raw_mask},
        {"inlined", inlined},   {"raw-action", raw_action},
    };
    setvbuf(stdout, NULL, _IONBF, 0);
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        if (!strcmp(arguments[count - 1], cases[i].name))
            cases[i].run();
}
