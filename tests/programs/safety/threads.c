/* Allocating under libc's locks, in signal handlers, on small stacks and in many threads. */
#include <sys/auxv.h>
#include <sys/time.h>

#include "safety.h"

static void ask_for_stack(void)
{
    pthread_attr_t attributes;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    pthread_attr_destroy(&attributes);
}

static void under_libc_lock(void)
{
    struct crowd *crowd = crowd_start(4, ask_for_stack);
    for (int round = 0; round < 300; round++)
        ask_for_stack();
    crowd_stop(crowd);
}

static volatile sig_atomic_t handled;

static void allocate_in_handler(int number)
{
    churn();
    if (handled++ % 100 == 0)
        witness("handler");
    if (number == SIGALRM)
        ualarm(1000, 0); /* not periodic, or a slow handler would starve its thread */
}

/* The handler interrupts redspy and its mapping hooks, but never the allocator itself. */
static void handler_allocates(void)
{
    char *block = filled(LARGE);
    signal(SIGALRM, allocate_in_handler);
    ualarm(1000, 0);
    while (handled < 300) {
        munmap(mapped(LARGE), LARGE);
        analyse("interrupted", block);
        snapshot();
    }
    signal(SIGALRM, SIG_IGN);
}

static void *work_while_cancelled(void *reached)
{
    pthread_cancel(pthread_self());
    churn();
    munmap(mapped(MIB), MIB);
    witness("cancelled");
    snapshot();
    dup2(STDIN_FILENO, 20);
    *(bool *)reached = true;
    pthread_testcancel();
    return NULL;
}

static void cancellation(void)
{
    bool reached = false;
    CHECK(in_thread(work_while_cancelled, &reached) == PTHREAD_CANCELED && reached);
}

static pthread_barrier_t all_started;

/* A program that asks for so small a stack may still count on 10 KiB of it. */
static void *use_stack(void *number)
{
    char used[10 * 1024];
    opaque(memset(used, 1, sizeof used));
    churn();
    if ((size_t)number % 500 == 0) {
        witness("small stack");
        snapshot();
        REDSPY_REGS();
    }
    pthread_barrier_wait(&all_started);
    return NULL;
}

static void start_small_threads(unsigned count, bool by_default)
{
    static pthread_t threads[2000];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, 16 * 1024) == 0);
    CHECK(!by_default || pthread_setattr_default_np(&attributes) == 0);
    pthread_barrier_init(&all_started, NULL, count);
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], by_default ? NULL : &attributes, use_stack, (void *)i) ==
              0);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void small_stack(void)
{
    start_small_threads(1, false);
}

static void small_default_stack(void)
{
    start_small_threads(1, true);
}

static void many_threads(void)
{
    start_small_threads(2000, false);
}

/* Room for the kernel's frame, and 4 KiB. */
static void small_signal_stack(void)
{
    char *guard = mapped(LARGE);
    stack_t stack = {.ss_sp = guard + PAGE, .ss_size = getauxval(AT_MINSIGSTKSZ) + PAGE};
    CHECK(mprotect(guard, PAGE, PROT_NONE) == 0 && sigaltstack(&stack, NULL) == 0);
    struct sigaction action = {.sa_handler = allocate_in_handler, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    CHECK(handled);
}

static pthread_key_t key;

static void allocate_in_destructor(void *value)
{
    witness("destructor");
    pthread_setspecific(key, value);
}

static void *set_key(void *unused)
{
    pthread_setspecific(key, &key);
    return unused;
}

/* The last round of destructors comes after any that a library could have registered. */
static void dying_threads(void)
{
    CHECK(pthread_key_create(&key, allocate_in_destructor) == 0);
    SAY("key %u\n", key);
    for (int round = 0; round < 20; round++)
        in_thread(set_key, NULL);
}

CASES(CASE(under_libc_lock), CASE(handler_allocates), CASE(cancellation), CASE(small_stack),
      CASE(small_default_stack), CASE(many_threads), CASE(small_signal_stack), CASE(dying_threads))
