/*
 * Each fence is in a function of its own, as a wrapper is at -O0, and has two callers. One needs
 * it, but no trace sees all of that: it comes after a system call, or before one.
 */
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "probes.h"

struct lock {
    atomic_int wants[2], turn, entries;
};

#define FENCE(name)                                                                                \
    __attribute__((weak)) void name(void);                                                         \
    void name(void)                                                                                \
    {                                                                                              \
        atomic_thread_fence(memory_order_seq_cst);                                                 \
    }
FENCE(after_system_call)
FENCE(before_system_call)
FENCE(never_needed)

#define STORE(place, value) atomic_store_explicit(&(place), value, memory_order_relaxed)
#define LOAD(place) atomic_load_explicit(&(place), memory_order_relaxed)

/* Nothing comes between the barriers, at any level of optimisation. */
#define USE_IN_VAIN(fence)                                                                         \
    do {                                                                                           \
        __asm__ volatile("lock incl counter(%%rip)" ::: "memory");                                 \
        fence();                                                                                   \
        __asm__ volatile("lock incl counter(%%rip)" ::: "memory");                                 \
    } while (0)

int counter;

static NOINLINE void peterson(struct lock *lock)
{
    sched_yield();
    STORE(lock->wants[0], 1);
    STORE(lock->turn, 1);
    after_system_call();
    while (LOAD(lock->wants[1]) && LOAD(lock->turn) == 1)
        ;
    USE_IN_VAIN(after_system_call);
    STORE(lock->wants[0], 0);
}

static NOINLINE void publish(struct lock *lock)
{
    USE_IN_VAIN(before_system_call);
    STORE(lock->entries, 1);
    before_system_call();
    __asm__ volatile("mov $24, %%eax; syscall" ::: "rax", "rcx", "r11", "memory"); /* sched_yield */
    if (LOAD(lock->wants[1]))
        abort();
}

int main(void)
{
    struct lock lock = {0};
    for (int i = 0; i < 200; i++)
        peterson(&lock);
    for (int i = 0; i < 200; i++)
        publish(&lock);
    for (int i = 0; i < 200; i++)
        USE_IN_VAIN(never_needed);
}
