/* Peterson's and Dekker's locks and a Chase-Lev deque, with static variables or on main's stack. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

#include "probes.h"

#define LOAD(variable) atomic_load_explicit(&(variable), memory_order_acquire)
#define STORE(variable, value) atomic_store_explicit(&(variable), value, memory_order_release)
#define FENCE() atomic_thread_fence(memory_order_seq_cst)

enum { ROUNDS = 2000 };

struct shared {
    atomic_int wants[3][2], turn[3];
    long inside[3];
    atomic_long top, bottom, items[ROUNDS], taken;
};

static NOINLINE void peterson(struct shared *s, int me)
{
    STORE(s->wants[0][me], 1);
    STORE(s->turn[0], !me);
    FENCE();
    while (LOAD(s->wants[0][!me]) && LOAD(s->turn[0]) != me)
        sched_yield();
    s->inside[0]++;
    STORE(s->wants[0][me], 0);
}

/* Only the first time round does this fence follow a store. */
static NOINLINE void peterson_spinning(struct shared *s, int me)
{
    STORE(s->wants[1][me], 1);
    STORE(s->turn[1], !me);
    for (unsigned spins = 1;; spins++) {
        FENCE();
        if (!LOAD(s->wants[1][!me]) || LOAD(s->turn[1]) == me)
            break;
        if (spins % 256 == 0)
            sched_yield();
    }
    s->inside[1]++;
    STORE(s->wants[1][me], 0);
}

static NOINLINE void dekker(struct shared *s, int me)
{
    STORE(s->wants[2][me], 1);
    FENCE();
    while (LOAD(s->wants[2][!me])) {
        if (LOAD(s->turn[2]) == me) {
            sched_yield();
            continue;
        }
        STORE(s->wants[2][me], 0);
        while (LOAD(s->turn[2]) != me)
            sched_yield();
        STORE(s->wants[2][me], 1);
        FENCE();
    }
    s->inside[2]++;
    STORE(s->turn[2], !me);
    STORE(s->wants[2][me], 0);
}

static NOINLINE long deque_take(struct shared *s)
{
    long bottom = LOAD(s->bottom) - 1;
    STORE(s->bottom, bottom);
    FENCE();
    long top = LOAD(s->top);
    if (top < bottom)
        return LOAD(s->items[bottom]);
    long item = top == bottom && atomic_compare_exchange_strong(&s->top, &top, top + 1)
                    ? LOAD(s->items[bottom])
                    : 0;
    STORE(s->bottom, bottom + 1);
    return item;
}

static NOINLINE long deque_steal(struct shared *s)
{
    long top = LOAD(s->top);
    FENCE();
    if (top >= LOAD(s->bottom))
        return 0;
    long item = LOAD(s->items[top]);
    return atomic_compare_exchange_strong(&s->top, &top, top + 1) ? item : 0;
}

static void take_locks(struct shared *s, int me)
{
    for (int round = 0; round < ROUNDS; round++) {
        peterson(s, me);
        peterson_spinning(s, me);
        dekker(s, me);
    }
}

static void *other_thread(void *argument)
{
    struct shared *s = argument;
    take_locks(s, 1);
    for (int round = 0; round < ROUNDS; round++)
        s->taken += deque_steal(s);
    return NULL;
}

int main(int count, char **arguments)
{
    static struct shared in_data;
    struct shared on_stack = {0}, *s = arguments[count - 1][0] == 's' ? &on_stack : &in_data;
    pthread_t thread;
    pthread_create(&thread, NULL, other_thread, s);
    take_locks(s, 0);
    for (int round = 0; round < ROUNDS; round++) {
        long bottom = LOAD(s->bottom);
        STORE(s->items[bottom], 1);
        STORE(s->bottom, bottom + 1);
        s->taken += deque_take(s);
    }
    pthread_join(thread, NULL);
    printf("%ld %ld %ld %ld\n", s->inside[0], s->inside[1], s->inside[2], s->taken);
}
