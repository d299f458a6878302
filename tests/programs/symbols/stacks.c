/* Analyses an array from stacks with different roots. Each is named for its stack. */
#include <omp.h>
#include <pthread.h>
#include <stddef.h>

#include "redspy.h"

static int values[16];

__attribute__((noinline)) static void analyse(const char *name)
{
    redspy_analyze_array(name, values, sizeof(int), 0, false);
}

static void *worker(void *name)
{
    analyse(name);
    return NULL;
}

/* Has no unwind table, no frame pointer and no symbol that covers it. */
void call_blindly(const char *name, void (*function)(const char *));
__asm__(".text\n"
        "call_blindly:\n"
        "push %rbp\n"
        "mov $1, %ebp\n"
        "call *%rsi\n"
        "pop %rbp\n"
        "ret\n");

int main(void)
{
    analyse("main");
    pthread_t thread;
    if (pthread_create(&thread, NULL, worker, "pthread") || pthread_join(thread, NULL))
        return 1;
#pragma omp parallel num_threads(2)
    analyse(omp_get_thread_num() ? "omp worker" : "omp master");
    call_blindly("blind", analyse);
    return 0;
}
