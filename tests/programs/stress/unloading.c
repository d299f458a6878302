/* unloading LIBRARY: glibc unmaps it before it forgets it, and a mapping may come between. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

#include <redspy.h>

enum { ROUNDS = 20000, BYTES = 8192 };

static _Atomic bool done;

static void *load_and_unload(void *path)
{
    while (!done)
        dlclose(dlopen(path, RTLD_NOW));
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    int refused = 0;
    pthread_create(&thread, NULL, load_and_unload, arguments[count - 1]);
    for (int round = 0; round < ROUNDS; round++) {
        char *pages = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        refused += redspy_analyze_array("pages", pages, 1, 0, false) != 0;
        munmap(pages, BYTES);
    }
    done = true;
    pthread_join(thread, NULL);
    printf("%d refused\n", refused);
}
