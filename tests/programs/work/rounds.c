/* rounds LIBRARY KERNEL MILLISECONDS [THREADS]: runs a kernel for that much CPU time. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static void (*kernel)(void);
static long milliseconds;

static void *run(void *unused)
{
    for (long rounds = 1; clock() / (CLOCKS_PER_SEC / 1000) < milliseconds;
         rounds += rounds / 8 + 1)
        for (long i = 0; i < rounds; i++)
            kernel();
    return unused;
}

int main(int count, char **arguments)
{
    kernel = (void (*)(void))dlsym(dlopen(arguments[1], RTLD_NOW), arguments[2]);
    milliseconds = strtol(arguments[3], NULL, 10);
    pthread_t thread;
    if (count == 4)
        return run(NULL) != NULL;
    return pthread_create(&thread, NULL, run, NULL) || pthread_join(thread, NULL);
}
