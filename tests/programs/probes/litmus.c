/* Store buffering and a seqlock between two threads, on the heap or on main's stack. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probes.h"

#define LOAD(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define STORE(variable, value) atomic_store_explicit(&(variable), value, memory_order_relaxed)
#define FENCE() atomic_thread_fence(memory_order_seq_cst)

enum { ROUNDS = 300 };

struct shared {
    atomic_int flags[4][2], sequence, value, joined, seen;
};

static NOINLINE void set(atomic_int *flag)
{
    STORE(*flag, 1);
}

static NOINLINE int buffering(atomic_int *flags, int me)
{
    STORE(flags[me], 1);
    FENCE();
    return LOAD(flags[!me]);
}

static NOINLINE int buffering_with_call(atomic_int *flags, int me)
{
    set(&flags[me]);
    FENCE();
    return LOAD(flags[!me]);
}

static NOINLINE int buffering_with_malloc(atomic_int *flags, int me)
{
    STORE(flags[me], 1);
    void *volatile block = malloc(8);
    FENCE();
    free(block);
    return LOAD(flags[!me]);
}

/* Either fence may go, but not both. */
static NOINLINE int buffering_twice(atomic_int *flags, int me)
{
    set(&flags[me]);
    FENCE();
    __asm__ volatile("pause" ::: "memory");
    FENCE();
    return LOAD(flags[!me]);
}

/* Its fence parts two stores, which needs none, but also those from the caller's loads. */
static NOINLINE void seqlock_write(struct shared *shared, int round)
{
    STORE(shared->sequence, 2 * round + 1);
    FENCE();
    STORE(shared->value, round);
    atomic_store_explicit(&shared->sequence, 2 * round + 2, memory_order_release);
}

static void *work(void *argument)
{
    struct shared *shared = argument;
    int me = shared->joined++, seen = 0;
    for (int round = 0; round < ROUNDS; round++) {
        seen |= buffering(shared->flags[0], me);
        seen |= buffering_with_call(shared->flags[1], me);
        seen |= buffering_with_malloc(shared->flags[2], me);
        seen |= buffering_twice(shared->flags[3], me);
        if (!me)
            seqlock_write(shared, round);
        seen |= LOAD(shared->flags[0][!me]);
        if (round % 3 == 0)
            sched_yield();
    }
    shared->seen |= seen;
    return NULL;
}

int main(int count, char **arguments)
{
    struct shared on_stack = {0}, *on_heap = calloc(1, sizeof *on_heap);
    struct shared *shared = strcmp(arguments[count - 1], "heap") == 0 ? on_heap : &on_stack;
    pthread_t thread;
    pthread_create(&thread, NULL, work, shared);
    work(shared);
    pthread_join(thread, NULL);
    printf("%d %d\n", shared->seen, shared->sequence);
    free(on_heap);
}
