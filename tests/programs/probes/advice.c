/* Divisors that call for each kind of advice, from several threads. */
#include <pthread.h>
#include <stdio.h>

#include "probes.h"

enum { THREADS = 4, WAVES = 5, ROUNDS = 10000 };

static NOINLINE uint64_t by_1024(uint64_t i)
{
    return divide(i, 1024); /* the line of by_1024 */
}

static NOINLINE uint64_t by_powers(uint64_t i)
{
    return divide(i, 1UL << i % 40);
}

static NOINLINE uint64_t by_1000(uint64_t i)
{
    return divide(i, 1000);
}

static NOINLINE uint64_t by_odd_numbers(uint64_t i)
{
    return divide(i, 2 * i + 3);
}

static NOINLINE uint64_t by_late_favourite(uint64_t i)
{
    return divide(i, i < 100 ? 2 * i + 1001 : 77);
}

static NOINLINE void often(void)
{
    for (uint64_t i = 0; i < 100000; i++)
        by_late_favourite(i);
}

static void *work(void *argument)
{
    for (uint64_t i = 0; i < ROUNDS; i++) {
        by_1024(i);
        by_powers(i);
        by_1000(i);
        by_odd_numbers(i);
    }
    return argument;
}

int main(void)
{
    by_late_favourite(0);
    often();
    for (int wave = 0; wave < WAVES; wave++) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, work, NULL);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    puts("done");
}
