#include "state/ticks.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/single_threaded.h>

#include "base/host.h"
#include "base/memory.h"
#include "base/system.h"
#include "state/session.h"
#include "state/wrappers.h"

HIDDEN void ticks_return(void);

/* The host's handlers with SA_ONSTACK use our stack too, where they would use the thread's. */
enum { STACK_BYTES = 1 << 20, MIN_STACK_BYTES = 8192, MAX_TIMERS = 1024 };

static ticks_handler *the_handler;
static signal_handler *_Atomic libc_handler;
static _Atomic bool stopped;
static _Atomic bool is_guarding; /* the host's handlers start with before_host_handler */
static pthread_key_t key;

/* The kernel's ids, plus one. Whoever takes one out deletes it. Any more threads go without. */
enum { CLAIMED = -1 };
static _Atomic int timers[MAX_TIMERS];

static __thread _Atomic int *own_timer;
static __thread char *own_stack;

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TIMER || info->si_code > 0)
        the_handler(info, context);
    else if (libc_handler)
        libc_handler(number, info, context);
}

/* glibc installs its handler with the first thread. Its sigaction refuses this signal. */
static bool install_handler(void)
{
    enum { SA_RESTORER = 0x04000000 };
    struct kernel_action current = {0};
    if (system_call(SYS_rt_sigaction, TICKS_SIGNAL, NULL, &current, sizeof(signal_mask)))
        return false;
    if ((uintptr_t)current.handler == (uintptr_t)on_signal)
        return true;
    if (current.handler != SIG_DFL && current.handler != SIG_IGN)
        libc_handler = (signal_handler *)(uintptr_t)current.handler;
    struct kernel_action ours = {(sighandler_t)(uintptr_t)on_signal,
                                 SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_RESTORER, ticks_return,
                                 ~SIGNAL_BIT(SIGSYS)};
    return !system_call(SYS_rt_sigaction, TICKS_SIGNAL, &ours, NULL, sizeof(signal_mask));
}

static void delete_timer(_Atomic int *slot, int replacement)
{
    int held = *slot;
    while (held && !atomic_compare_exchange_weak(slot, &held, replacement))
        continue;
    if (held > 0)
        system_call(SYS_timer_delete, held - 1);
}

static void stop_own_timer(void)
{
    if (own_timer && session_owns_process()) {
        delete_timer(own_timer, 0);
        own_timer = NULL;
        if (system_call(SYS_gettid) == system_process_id())
            the_handler(NULL, NULL);
    }
}

/* With the signal blocked. One may be on its way. */
static void stop_own_ticks(void)
{
    stop_own_timer();
    signal_mask tick = SIGNAL_BIT(TICKS_SIGNAL);
    siginfo_t info = {0};
    if (system_call(SYS_rt_sigtimedwait, &tick, &info, &(struct timespec){0}, sizeof tick) > 0 &&
        info.si_code == SI_TKILL)
        on_signal(TICKS_SIGNAL, &info, NULL);
}

/* Takes back what ticks_adjust_action did, since a seccomp filter may forbid unblocking. */
static void stop_guarding(void)
{
    for (int number = 1; number < NSIG && is_guarding; number++) {
        struct kernel_action action = {0};
        system_call(SYS_rt_sigaction, number, NULL, &action, sizeof(signal_mask));
        if (wrappers_unwrap(action.handler) == action.handler ||
            !(action.mask & SIGNAL_BIT(TICKS_SIGNAL)))
            continue;
        action.mask &= ~SIGNAL_BIT(TICKS_SIGNAL);
        system_call(SYS_rt_sigaction, number, &action, NULL, sizeof(signal_mask));
    }
    is_guarding = false;
}

void ticks_stop(void)
{
    stopped = true;
    for (size_t i = 0; i < MAX_TIMERS; i++)
        delete_timer(&timers[i], CLAIMED);
    stop_guarding();
    the_handler(NULL, NULL);
}

/* The kernel's frame holds all the vector registers: up to 11 KiB, once AMX is in use. */
static bool is_roomy(const stack_t *stack)
{
    return stack->ss_size >= MIN_STACK_BYTES && stack->ss_size >= getauxval(AT_MINSIGSTKSZ);
}

static bool use_own_stack(void)
{
    if (!own_stack && (own_stack = system_map(PAGE_BYTES + STACK_BYTES)))
        system_call(SYS_mprotect, own_stack, PAGE_BYTES, PROT_NONE);
    stack_t ours = {.ss_sp = own_stack, .ss_size = PAGE_BYTES + STACK_BYTES};
    return own_stack && !system_call(SYS_sigaltstack, &ours, NULL);
}

static bool start_own_timer(void)
{
    stack_t stack = {0};
    if (stopped || system_call(SYS_sigaltstack, NULL, &stack) || pthread_setspecific(key, &key) ||
        !(stack.ss_flags & SS_DISABLE ? use_own_stack() : is_roomy(&stack)))
        return false;
    for (size_t i = 0; i < MAX_TIMERS && !own_timer; i++)
        if (!timers[i] && atomic_compare_exchange_strong(&timers[i], &(int){0}, CLAIMED))
            own_timer = &timers[i];
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICKS_SIGNAL};
    event._sigev_un._tid = (pid_t)system_call(SYS_gettid);
    int id = 0;
    if (!own_timer || system_call(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &id))
        return false;
    *own_timer = id + 1;
    /* So that a thread with a short life has its chance. */
    long first = (long)(system_now_ns() * GOLDEN_FACTOR >> 32) % TICKS_INTERVAL_NS + 1;
    struct itimerspec times = {{0, TICKS_INTERVAL_NS}, {0, first}};
    return !stopped && !system_call(SYS_timer_settime, id, 0, &times, NULL);
}

static void end_thread(void *unused)
{
    (void)unused;
    stack_t current = {0};
    stop_own_timer();
    if (!own_stack || session_is_stopped() || system_call(SYS_sigaltstack, NULL, &current) ||
        (current.ss_sp == own_stack &&
         system_call(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL)))
        return;
    system_unmap(own_stack, PAGE_BYTES + STACK_BYTES);
    own_stack = NULL;
}

/*
 * A stack of the host's may have no room for a tick on top of its handler, so ticks_adjust_action
 * has the kernel block the signal. It cannot stay so: the handler may leave by longjmp, and setuid
 * would then wait for this thread for ever.
 */
static void before_host_handler(const ucontext_t *context)
{
    const stack_t *stack = &context->uc_stack;
    signal_mask interrupted, tick = SIGNAL_BIT(TICKS_SIGNAL);
    if (!is_guarding)
        return;
    if (own_timer && stack->ss_sp != own_stack &&
        (uintptr_t)context - (uintptr_t)stack->ss_sp < stack->ss_size)
        stop_own_ticks();
    memcpy(&interrupted, &context->uc_sigmask, sizeof interrupted);
    if (!(interrupted & tick))
        system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &tick, NULL, sizeof tick);
}

bool ticks_start(ticks_handler *handler)
{
    the_handler = handler;
    if (pthread_key_create(&key, end_thread) || !install_handler() || !start_own_timer())
        ticks_stop();
    is_guarding = !stopped;
    if (is_guarding)
        wrappers_start_prelude(before_host_handler);
    return !stopped;
}

bool ticks_restart_in_child(void)
{
    memset(timers, 0, sizeof timers);
    own_timer = NULL;
    return start_own_timer();
}

bool ticks_is_alone(void)
{
    return __libc_single_threaded;
}

struct beginning {
    void *(*routine)(void *);
    void *argument;
};

/* Ends in a tail call, so that the thread's stack is as it would have been. */
static void *begin_thread(void *page)
{
    struct beginning beginning = *(struct beginning *)page;
    system_unmap(page, PAGE_BYTES);
    if (session_owns_process())
        start_own_timer();
    return beginning.routine(beginning.argument);
}

static bool is_running(void)
{
    return the_handler && !stopped && !session_is_stopped();
}

/* What to pass to begin_thread, or NULL if the thread is to have no timer. */
static struct beginning *prepare_thread(void *(*routine)(void *), void *argument)
{
    struct beginning *page = is_running() ? system_map(PAGE_BYTES) : NULL;
    if (page)
        *page = (struct beginning){routine, argument};
    return page;
}

static int after_creating(struct beginning *page, int error)
{
    if (error)
        system_unmap(page, PAGE_BYTES);
    install_handler();
    return error;
}

int ticks_create_thread(pthread_t *thread, const pthread_attr_t *attributes,
                        void *(*routine)(void *), void *argument)
{
    struct beginning *page = prepare_thread(routine, argument);
    if (!page)
        return host.pthread_create(thread, attributes, routine, argument);
    return after_creating(page, host.pthread_create(thread, attributes, begin_thread, page));
}

/* The two kinds of routine differ only in how much of rax is their result. */
int ticks_create_c11_thread(thrd_t *thread, thrd_start_t routine, void *argument)
{
    struct beginning *page = prepare_thread((void *(*)(void *))(uintptr_t)routine, argument);
    if (!page)
        return host.thrd_create(thread, routine, argument);
    return after_creating(page,
                          host.thrd_create(thread, (thrd_start_t)(uintptr_t)begin_thread, page));
}

bool ticks_were_displaced(void)
{
    struct kernel_action current = {0};
    return is_running() &&
           !system_call(SYS_rt_sigaction, TICKS_SIGNAL, NULL, &current, sizeof(signal_mask)) &&
           (uintptr_t)current.handler != (uintptr_t)on_signal;
}

int ticks_change_stack(const stack_t *stack, stack_t *previous)
{
    if (!own_stack && !own_timer)
        return host.sigaltstack(stack, previous);
    signal_mask mask = system_block_signals();
    int result = host.sigaltstack(stack, previous);
    if (!result && previous && own_stack && previous->ss_sp == own_stack)
        *previous = (stack_t){.ss_flags = SS_DISABLE};
    if (!result && stack && own_timer &&
        !(stack->ss_flags & SS_DISABLE ? use_own_stack() : is_roomy(stack)))
        stop_own_ticks();
    system_restore_signals(mask);
    return result;
}

void ticks_before_system_call(long number, long first, long second)
{
    signal_mask mask;
    if (!is_running())
        return;
    if (number == SYS_rt_sigaction && (int)first == TICKS_SIGNAL && second &&
        session_owns_process())
        ticks_stop();
    if ((number == SYS_sigaltstack && first) ||
        (number == SYS_rt_sigprocmask && ((int)first == SIG_BLOCK || (int)first == SIG_SETMASK) &&
         memory_read(&mask, (uintptr_t)second, sizeof mask) && (mask & SIGNAL_BIT(TICKS_SIGNAL))))
        stop_own_timer();
}

void ticks_adjust_action(struct sigaction *action, bool is_for_kernel)
{
    bool is_wrapped = wrappers_unwrap(action->sa_handler) != action->sa_handler;
    if (!is_guarding || !is_wrapped || !(action->sa_flags & SA_ONSTACK))
        return;
    signal_mask mask;
    memcpy(&mask, &action->sa_mask, sizeof mask);
    mask = is_for_kernel ? mask | SIGNAL_BIT(TICKS_SIGNAL) : mask & ~SIGNAL_BIT(TICKS_SIGNAL);
    memcpy(&action->sa_mask, &mask, sizeof mask);
}
