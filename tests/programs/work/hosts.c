/* Programs that could notice being sampled. Each works for a while, and prints what it saw. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

static volatile long sink, wrong, seen;
static char buffer[1 << 20];

static int is_busy(void)
{
    static __thread long calls;
    struct timespec time = {0};
    if (++calls % 16 == 0)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec == 0 && time.tv_nsec < 300000000;
}

static void spin(void)
{
    memset(buffer, 0, sizeof buffer); /* for a watchpoint */
    for (int i = 0; i < 2000; i++)
        sink += buffer[i];
}

static void work(void)
{
    while (is_busy())
        spin();
}

static void masks(void)
{
    sigset_t all, none, pending;
    sigfillset(&all);
    sigemptyset(&none);
    sigprocmask(SIG_BLOCK, &all, NULL);
    while (is_busy()) {
        spin();
        wrong += ppoll(NULL, 0, &(struct timespec){0, 1000}, &none) != 0;
        wrong += sigtimedwait(&all, NULL, &(struct timespec){0}) != -1 || errno != EAGAIN;
        wrong += sigpending(&pending) || !sigisemptyset(&pending);
    }
}

static void count(int number)
{
    seen += number == SIGPROF;
}

static void profiler(void)
{
    signal(SIGPROF, count);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    work();
    while (!seen)
        spin();
}

static void stacks(void)
{
    static char small[4096];
    stack_t before, after;
    sigaltstack(NULL, &before);
    sigaltstack(&(stack_t){small + 2048, 0, 2048}, NULL);
    work();
    sigaltstack(NULL, &after);
    wrong += before.ss_flags != SS_DISABLE || before.ss_sp || after.ss_size > 2048;
    for (size_t i = 0; i < sizeof small; i++)
        wrong += small[i] != 0;
}

static void coroutine(void)
{
    static char stack[8192];
    ucontext_t caller, callee;
    for (int i = 0; i < 16; i++) /* the loader needs more stack than that */
        is_busy(), spin();
    getcontext(&callee);
    callee.uc_stack = (stack_t){stack + 7168, 0, 1024};
    callee.uc_link = &caller;
    makecontext(&callee, work, 0);
    swapcontext(&caller, &callee);
    for (size_t i = 0; i < 7168; i++)
        wrong += stack[i] != 0;
}

static sigjmp_buf escape;
static void *volatile fault_address;

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    fault_address = info->si_addr;
    siglongjmp(escape, number);
}

static void faults(void)
{
    static volatile int turn, zero;
    static volatile double real;
    volatile char *guard = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGFPE, &action, NULL);
    for (; is_busy(); turn++) {
        int number = sigsetjmp(escape, 1);
        if (number) {
            wrong += turn % 3 ? number != SIGFPE : fault_address != guard + 7;
            continue;
        }
        feenableexcept(FE_DIVBYZERO);
        /* Without the long rounds, nearly every tick falls in the kernel. */
        for (int i = 0; i < (turn % 8 ? 300 : 100000); i++)
            sink += i;
        if (turn % 3 == 0)
            guard[7] = 1;
        else if (turn % 3 == 1)
            sink = turn / zero;
        else
            real = 1.0 / zero;
        wrong++;
    }
}

static void generated(void)
{
    uint8_t *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int value = 0; is_busy();)
        for (int i = 0; i < 1000; i++, value++) {
            code[0] = 0xb8; /* mov eax; ret */
            memcpy(code + 1, &value, sizeof value);
            code[5] = 0xc3;
            wrong += ((int (*)(void))code)() != value;
        }
}

static void *add(void *total)
{
    long own = 0;
    while (is_busy())
        for (int i = 0; i < 1000; i++, own++)
            __atomic_fetch_add((long *)total, 1, __ATOMIC_SEQ_CST);
    __atomic_fetch_sub((long *)total, own, __ATOMIC_SEQ_CST);
    return NULL;
}

static void *sleep_long(void *unused)
{
    wrong += poll(NULL, 0, -1) != 0;
    return unused;
}

/* setuid signals every thread, with the signal that ticks use. */
static void threads(void)
{
    long total = 0;
    pthread_t workers[2], sleeper;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 16384);
    for (int i = 0; i < 2; i++)
        wrong += pthread_create(&workers[i], &small, add, &total) != 0;
    for (int i = 0; i < 20; i++)
        wrong += setuid(getuid()) != 0;
    pthread_create(&sleeper, NULL, sleep_long, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(workers[i], NULL);
    pthread_cancel(sleeper);
    pthread_join(sleeper, NULL);
    wrong += total != 0;
}

static jmp_buf without_mask;

static void leave(int number)
{
    longjmp(without_mask, number);
}

static void *escape_and_sleep(void *unused)
{
    if (!setjmp(without_mask))
        raise(SIGUSR1);
    work();
    for (seen = 1; seen;)
        pause();
    return unused;
}

static void escapes(void)
{
    pthread_t thread;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, NULL);
    pthread_create(&thread, NULL, escape_and_sleep, NULL);
    while (!seen)
        poll(NULL, 0, 10);
    wrong += setuid(getuid()) != 0;
}

/* Its handler must be entered without a system call, and leave no signal blocked. */
static void filtered(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigprocmask, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, NULL);
    work();
    wrong += prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
             prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
    if (!setjmp(without_mask))
        tgkill(getpid(), gettid(), SIGUSR1);
    char status[4096] = "";
    wrong += read(open("/proc/self/status", O_RDONLY), status, sizeof status - 1) < 0 ||
             !strstr(status, "SigBlk:\t0000000000000200");
}

static char handler_stack[1 << 16];

/* Leaves too little of the stack for another signal. */
static void work_in_handler(int number)
{
    char *here = __builtin_frame_address(0);
    volatile char filler[here - handler_stack - 768];
    filler[0] = (char)number;
    work();
    wrong += filler[0] != number;
}

static void handler_stacks(void)
{
    for (int i = 0; i < 16; i++) /* the loader needs more stack than that */
        is_busy(), spin();
    sigaltstack(&(stack_t){handler_stack, 0, sizeof handler_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = work_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
}

static int work_and_return(void *unused)
{
    (void)unused;
    work();
    return -7;
}

static void c11(void)
{
    thrd_t thread;
    int result;
    wrong +=
        thrd_create(&thread, work_and_return, NULL) || thrd_join(thread, &result) || result != -7;
}

static void ignore(union sigval unused)
{
    (void)unused;
}

static void displaced(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = ignore};
    work();
    wrong += timer_create(CLOCK_MONOTONIC, &event, &timer) != 0;
}

static void descriptors(void)
{
    while (is_busy()) {
        int number = eventfd(1, 0);
        spin();
        wrong += number != 3 || read(number, &(uint64_t){0}, 8) != 8;
        closefrom(3);
    }
}

static void listed(void)
{
    static char large[8 << 20];
    while (is_busy()) {
        memset(large, 0, sizeof large); /* a watchpoint then waits for the next round */
        sink += large[sink & 1];
        DIR *folder = opendir("/proc/self/fd");
        for (struct dirent *entry; folder && (entry = readdir(folder));) {
            char target[64] = "";
            wrong += readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0 &&
                     strstr(target, "perf_event");
        }
        wrong += !folder || closedir(folder);
    }
}

static void processes(void)
{
    int status;
    work();
    if (!fork()) {
        work();
        execl("/bin/sh", "sh", "-c", "exit 7", NULL);
    }
    wrong += wait(&status) < 0 || status != 7 << 8;
}

static void blocks(void)
{
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(long){-1}, NULL, 8);
    work();
}

static void resets(void)
{
    for (int i = 0; i < 1000; i++)
        spin();
    for (long number = 1; number <= 64; number++)
        syscall(SYS_rt_sigaction, number, (long[4]){0}, NULL, 8);
    work();
}

int main(int argument_count, char **arguments)
{
#define MODE(name)                                                                                 \
    if (!strcmp(arguments[argument_count - 1], #name))                                             \
    name(), puts(#name)
    MODE(masks);
    MODE(profiler);
    MODE(stacks);
    MODE(coroutine);
    MODE(faults);
    MODE(generated);
    MODE(threads);
    MODE(escapes);
    MODE(filtered);
    MODE(handler_stacks);
    MODE(c11);
    MODE(displaced);
    MODE(descriptors);
    MODE(listed);
    MODE(processes);
    MODE(blocks);
    MODE(resets);
    printf("%ld wrong\n", wrong);
}
