/* A fence for each verdict. Calls keep the code from proving what is meant to be observed. */
#include <emmintrin.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "probes.h"

#define FENCE() atomic_thread_fence(memory_order_seq_cst)
#define BARRIER() __asm__ volatile("lock incl %0" : "+m"(counter)::"memory")
#define CASE static NOINLINE __attribute__((used))

volatile int x, y, never;
int counter;

CASE void store(void)
{
    x = 1;
}

CASE void load(void)
{
    (void)y;
}

CASE void barrier(void)
{
    BARRIER();
}

CASE void stream(void)
{
    _mm_stream_si32((int *)&x, 1);
}

CASE void store_then_load(void)
{
    x = 1;
    FENCE();
    (void)y;
}

CASE void store_and_load_elsewhere(void)
{
    store();
    FENCE();
    load();
}

CASE void after_barrier(void)
{
    BARRIER();
    (void)x;
    FENCE();
    (void)y;
}

CASE void before_barrier(void)
{
    x = 1;
    FENCE();
    y = 1;
    BARRIER();
}

CASE void store_on_one_path(void)
{
    BARRIER();
    if (never)
        x = 1;
    FENCE();
    (void)y;
}

CASE void pair(void)
{
    x = 1;
    FENCE();
    __asm__ volatile(""); /* or clang keeps only one */
    FENCE();
    (void)y;
}

CASE void empty_window(void)
{
    x = 1;
    FENCE();
    barrier();
}

CASE void loads_only(void)
{
    load();
    FENCE();
    load();
}

CASE void stores_only(void)
{
    store();
    FENCE();
    store();
}

CASE void first_of_split_pair(void)
{
    x = 1;
    FENCE();
}

CASE void second_of_split_pair(void)
{
    FENCE();
    (void)y;
}

CASE void split_pair(void)
{
    first_of_split_pair();
    second_of_split_pair();
}

CASE void same_fence(void)
{
    FENCE();
}

CASE void same_fence_twice(void)
{
    x = 1;
    same_fence();
    same_fence();
    (void)y;
}

CASE void streaming(void)
{
    _mm_stream_si32((int *)&x, 1);
    FENCE();
    y = 1;
    BARRIER();
}

CASE void streaming_elsewhere(void)
{
    stream();
    FENCE();
    y = 1;
    BARRIER();
}

CASE void flushing(void)
{
    _mm_clflush((const void *)&x);
    FENCE();
    BARRIER();
}

CASE void system_call(void)
{
    long number = SYS_getpid;
    x = 1;
    FENCE();
    __asm__ volatile("syscall" : "+a"(number)::"rcx", "r11", "memory");
}

CASE void across_division(void)
{
    x = 1;
    FENCE();
    divide(9, 3);
    barrier();
}

#define RUN(name)                                                                                  \
    for (int round = 0; round < 100; round++) {                                                    \
        BARRIER();                                                                                 \
        name();                                                                                    \
        BARRIER();                                                                                 \
    }

int main(void)
{
    RUN(store_then_load)
    RUN(store_and_load_elsewhere)
    RUN(after_barrier)
    RUN(before_barrier)
    RUN(store_on_one_path)
    RUN(pair)
    RUN(empty_window)
    RUN(loads_only)
    RUN(stores_only)
    RUN(split_pair)
    RUN(same_fence_twice)
    RUN(streaming)
    RUN(streaming_elsewhere)
    RUN(flushing)
    RUN(system_call)
    RUN(across_division)
}
