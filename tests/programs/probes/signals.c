/* Uses signals around probes, and prints what it sees. Its argument names the case. */
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "probes.h"
#include "unit/tap.h"

extern const char at_division[], after_division[], at_load[];
uint64_t by_register(uint64_t divisor), by_memory(const uint64_t *divisor), trapped(void);
ASSEMBLY(by_register, "mov %rdi, %rcx; mov $84, %eax; xor %edx, %edx;"
                      "at_division: div %ecx; after_division: inc %eax; ret");
ASSEMBLY(by_memory, "mov $84, %eax; mov $9, %ecx; xor %edx, %edx;"
                    "at_load: divq (%rdi); add %rcx, %rax; ret");
/* No jump fits, so each call raises a SIGTRAP that is not the host's. */
ASSEMBLY(trapped,
         "mov $84, %eax; mov $2, %ecx; xor %edx, %edx; jz 1f; jmp 2f; 1: div %ecx; 2: ret");
ASSEMBLY(neighbour, "ret");

static sigjmp_buf escape;
static void *page;
static volatile int strategy, handled, strange;

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART}, seen;
    sigfillset(&action.sa_mask);
    sigaction(number, &action, &seen);
    printf("was default %d, ", seen.sa_handler == SIG_DFL);
    sigaction(number, NULL, &seen);
    printf("is ours %d, masks SIGTRAP %d\n", seen.sa_sigaction == handler,
           sigismember(&seen.sa_mask, SIGTRAP));
}

static void on_zero(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    printf("signal %d code %d, address %d, rip %d, trapped %lu\n", number, info->si_code,
           info->si_addr == at_division, registers[REG_RIP] == (greg_t)at_division, trapped());
    if (strategy == 0)
        siglongjmp(escape, 1);
    if (strategy == 1)
        registers[REG_RIP] = (greg_t)after_division;
    else
        registers[REG_RCX] = 2;
}

static void zero(void)
{
    handle(SIGFPE, on_zero);
    for (strategy = 0; strategy < 3; strategy++)
        if (!sigsetjmp(escape, 1))
            printf("%lu\n", by_register(0));
}

static void unhandled_zero(void)
{
    by_register(0);
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    void *frames[8];
    backtrace(frames, 8);
    int found = 0;
    for (int i = 0; i < 8; i++)
        found |= frames[i] == *(void **)registers[REG_RSP];
    printf("signal %d, address %d, rip %d, rcx %lld, caller %d\n", number, info->si_addr == page,
           registers[REG_RIP] == (greg_t)at_load, registers[REG_RCX], found);
    mprotect(page, 4096, PROT_READ);
}

static void fault(void)
{
    page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *(uint64_t *)page = 4;
    mprotect(page, 4096, PROT_NONE);
    handle(SIGSEGV, on_fault);
    printf("%lu\n", by_memory(page));
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    (void)context;
    printf("signal %d code %d, trapped %lu\n", number, info->si_code, trapped());
}

static void own_trap(void)
{
    sigset_t trap, pending;
    sigemptyset(&trap);
    sigaddset(&trap, SIGTRAP);
    handle(SIGTRAP, on_trap);
    printf("%lu\n", trapped());
    __asm__ volatile("int3");
    raise(SIGTRAP);
    sigprocmask(SIG_BLOCK, &trap, NULL);
    raise(SIGTRAP);
    sigpending(&pending);
    printf("pending %d\n", sigismember(&pending, SIGTRAP));
    sigprocmask(SIG_UNBLOCK, &trap, NULL);
    signal(SIGTRAP, SIG_IGN);
    printf("%lu\n", trapped());
}

static void unhandled_trap(void)
{
    printf("%lu\n", trapped());
    __asm__ volatile("int3");
}

static void *show_mask(void *argument)
{
    sigset_t mask;
    uint64_t bits;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    memcpy(&bits, &mask, sizeof bits);
    printf("%lx %lu\n", bits, trapped());
    return argument;
}

static void masks(void)
{
    static const int numbers[] = {SIGTRAP, SIGSTKFLT, SIGUSR1};
    static const int hows[] = {SIG_BLOCK, SIG_UNBLOCK, SIG_SETMASK};
    uint64_t seed = 1;
    sigset_t set;
    for (int round = 0; round < 300; round++) {
        sigemptyset(&set);
        for (int i = 0; i < 3; i++)
            if (next_random(&seed) & 1)
                sigaddset(&set, numbers[i]);
        (round & 1 ? sigprocmask : pthread_sigmask)(hows[next_random(&seed) % 3], &set, &set);
        printf("%d %d ", sigismember(&set, SIGTRAP), sigismember(&set, SIGSTKFLT));
        show_mask(NULL);
    }
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 16384);
    sigfillset(&set);
    pthread_sigmask(SIG_SETMASK, &set, NULL);
    for (int i = 0; i < 2; i++) {
        pthread_create(&thread, &attributes, show_mask, NULL);
        pthread_join(thread, NULL);
        pthread_attr_setsigmask_np(&attributes, &set);
    }
}

/* Wherever the timer strikes, the stack must lead to main, and the registers be its own. */
static void on_tick(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    strange += registers[REG_RIP] == (greg_t)at_division &&
               (registers[REG_RAX] != 84 || registers[REG_RCX] != 4 || registers[REG_RDX] != 0);
    void *frames[32];
    int count = backtrace(frames, 32), found = 0;
    for (int i = 0; i < count; i++)
        found |= frames[i] == page;
    strange += !found;
    by_register(4);
    if (++handled < 3000)
        ualarm(100, 0); /* not periodic, or a slow handler would starve main */
}

static NOINLINE void storm(void)
{
    void *first;
    backtrace(&first, 1);
    page = __builtin_return_address(0);
    handle(SIGALRM, on_tick);
    ualarm(100, 0);
    uint64_t rounds = 0;
    for (; handled < 3000; rounds++) {
        strange += by_register(4) != 22;
        __asm__ volatile("mfence" ::: "memory");
    }
    signal(SIGALRM, SIG_IGN);
    printf("strange %d\n", strange);
    fprintf(stderr, "%lu divisions, %lu fences\n", rounds + (uint64_t)handled, rounds);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"zero", zero},         {"unhandled-zero", unhandled_zero}, {"fault", fault},
        {"own-trap", own_trap}, {"unhandled-trap", unhandled_trap}, {"masks", masks},
        {"storm", storm},
    };
    static char buffer[256];
    setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        if (!strcmp(arguments[count - 1], cases[i].name))
            cases[i].run();
}
