/* The host's own view of signals. The argument is a signal's number. */
#include <setjmp.h>
#include <sys/signalfd.h>

#include "safety.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static int chosen(void)
{
    return (int)strtol(arguments[0], NULL, 10);
}

static void note(int number)
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    SAY("got %d, blocked %d %d\n", number, sigismember(&blocked, number),
        sigismember(&blocked, SIGUSR2));
}

static const char *name_of(sighandler_t handler)
{
    return handler == SIG_DFL    ? "default"
           : handler == SIG_IGN  ? "ignored"
           : handler == SIG_HOLD ? "held"
           : handler == note     ? "ours"
                                 : "unknown";
}

static void show(int number)
{
    struct sigaction action;
    CHECK(sigaction(number, NULL, &action) == 0);
    SAY("%d: %s, flags %#x, masks %d\n", number, name_of(action.sa_handler), action.sa_flags,
        sigismember(&action.sa_mask, SIGUSR2));
}

static void asking(void)
{
    int number = chosen();
    witness("first");
    snapshot();
    show(number);
    sighandler_t (*const setters[])(int, sighandler_t) = {sigset, signal, sysv_signal};
    for (size_t i = 0; i < 3; i++) {
        SAY("was %s\n", name_of(setters[i](number, note)));
        show(number);
        raise(number);
        SAY("was %s\n", name_of(setters[i](number, SIG_DFL)));
        show(number);
    }
    SAY("was %s\n", name_of(sigset(number, SIG_HOLD)));
    SAY("was %s\n", name_of(sigset(number, SIG_IGN)));
    raise(number);
    struct sigaction action = {.sa_handler = note, .sa_flags = (int)SA_RESETHAND};
    sigaddset(&action.sa_mask, SIGUSR2);
    sigaction(number, &action, NULL);
    show(number);
    raise(number);
    show(number);
}

static void blocking(void)
{
    sigset_t set, now;
    sigemptyset(&set);
    sigaddset(&set, chosen());
    sigprocmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), chosen());
    witness("first");
    snapshot();
    CHECK(sigprocmask(SIG_BLOCK, NULL, &now) == 0 && sigismember(&now, chosen()));
    CHECK(!sigismember(&now, SIGUSR1) && sigpending(&now) == 0 && sigismember(&now, chosen()));
    struct signalfd_siginfo info;
    CHECK(read(signalfd(-1, &set, 0), &info, sizeof info) == sizeof info);
    SAY("read %u\n", info.ssi_signo);
}

static void dying(void)
{
    witness("first");
    SAY("dying\n");
    limit(RLIMIT_CORE, 0);
    kill(getpid(), chosen());
    SAY("survived\n");
}

static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void dying_from_handler(void)
{
    signal(chosen(), raise_again);
    dying();
}

static sigjmp_buf recovery;
static char *volatile fault_address;

static void recover(int number, siginfo_t *info, void *context)
{
    (void)context;
    fault_address = info->si_addr;
    siglongjmp(recovery, number);
}

/* As a collector does, which would take a fault of redspy's for a write of the program's. */
static void own_faults(void)
{
    struct sigaction action = {.sa_sigaction = recover, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGTRAP, &action, NULL);
    char *volatile pages = mapped(MIB);
    mprotect(pages, MIB, PROT_NONE);
    CHECK(sigsetjmp(recovery, 1) == 0);
    snapshot();
    if (sigsetjmp(recovery, 1) == 0)
        *(volatile char *)(pages + 5) = 1;
    CHECK(fault_address == pages + 5);
    int number = sigsetjmp(recovery, 1);
    if (number == 0)
        __asm__ volatile("int3");
    CHECK(number == SIGTRAP);
}

static void fork_and_wait(void)
{
    pid_t child = fork();
    if (!child)
        syscall(SYS_exit_group, 0);
    status_of(child);
}

static void leave(int number)
{
    _exit(number);
}

/* fflush holds the lock on the list of streams, which fork takes after its handlers have run. */
static ssize_t signal_in_flush(void *cookie, const char *bytes, size_t length)
{
    (void)cookie, (void)bytes;
    crowd_start(1, fork_and_wait);
    usleep(200 * 1000);
    raise(chosen());
    return (ssize_t)length;
}

static void ending_beside_fork(void)
{
    witness("first");
    SAY("dying\n");
    signal(SIGUSR1, leave);
    crowd_stop(crowd_start(1, churn));
    fputc('x', fopencookie(NULL, "w", (cookie_io_functions_t){.write = signal_in_flush}));
    fflush(NULL);
}

CASES(CASE(asking), CASE(blocking), CASE(dying), CASE(dying_from_handler), CASE(own_faults),
      CASE(ending_beside_fork))
