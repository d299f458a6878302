/* Loads, calls and unloads each library that is named, many times, while a thread divides. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "probes.h"

static NOINLINE void *in_program(void *argument)
{
    for (uint64_t i = 0; i < 1000000; i++)
        divide(i, 3);
    return argument;
}

int main(int count, char **names)
{
    pthread_t thread;
    pthread_create(&thread, NULL, in_program, NULL);
    uint64_t sum = 0;
    for (int round = 0; round < 50; round++) {
        for (int i = 1; i < count; i++) {
            void *library = dlopen(names[i], RTLD_NOW);
            if (!library)
                return puts(dlerror()), 1;
            uint64_t (*plugin_divide)(uint64_t) = dlsym(library, "plugin_divide");
            for (uint64_t value = 0; value < 9; value++)
                sum += plugin_divide(100 * value);
            dlclose(library);
        }
    }
    pthread_join(thread, NULL);
    printf("%lu\n", sum);
}
