/*
 * hooks pairs THREADS | hooks large | hooks registers: prints the best nanoseconds per operation.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <redspy.h>

enum { ROUNDS = 25, OPERATIONS = 1000000, LIVE = 256 };

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void churn(size_t smallest)
{
    void *volatile live[LIVE] = {0};
    for (size_t i = 0; i < OPERATIONS; i++) {
        free(live[i % LIVE]);
        live[i % LIVE] = malloc(smallest + i % 16 * 16);
    }
    for (size_t i = 0; i < LIVE; i++)
        free(live[i]);
}

static void small_pairs(void)
{
    churn(16);
}

static void large_pairs(void)
{
    churn(8000);
}

/* With the frames of main and the C library, the stack is deeper than 10. */
__attribute__((noinline)) static void at_depth(int depth)
{
    if (depth)
        at_depth(depth - 1);
    else
        for (int i = 0; i < OPERATIONS; i++)
            REDSPY_REGS();
    __asm__ volatile("");
}

static void register_calls(void)
{
    at_depth(9);
}

struct trial {
    void (*work)(void);
    int rounds;
    double best;
};

static void *measure(void *argument)
{
    struct trial *trial = argument;
    for (int round = 0; round < trial->rounds; round++) {
        double start = now_ns();
        trial->work();
        double spent = (now_ns() - start) / OPERATIONS;
        if (!round || spent < trial->best)
            trial->best = spent;
    }
    return NULL;
}

int main(int count, char **arguments)
{
    if (count < 2)
        return 2;
    struct trial own = {small_pairs, ROUNDS, 0};
    if (strcmp(arguments[1], "pairs") != 0)
        own = (struct trial){strcmp(arguments[1], "large") ? register_calls : large_pairs, 3, 0};
    struct trial other = own;
    pthread_t thread;
    bool two = count > 2 && strcmp(arguments[2], "2") == 0;
    if (two)
        pthread_create(&thread, NULL, measure, &other);
    measure(&own);
    if (two)
        pthread_join(thread, NULL);
    printf("%f\n", own.best > other.best ? own.best : other.best);
    return 0;
}
