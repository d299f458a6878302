/* endings HOW: ways to end that a summary and a last snapshot must get right. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <redspy.h>

static long early[1000], late[1000];

static void analyze_late(void)
{
    REDSPY_ARRAY(late);
}

static void *do_nothing(void *argument)
{
    return argument;
}

static void *kill_own_process(void *argument)
{
    kill(getpid(), SIGTERM);
    abort();
    return argument;
}

static void *analyze_long(void *argument)
{
    enum { COUNT = 24 << 20 };
    unsigned long *numbers = malloc(COUNT * sizeof *numbers);
    for (unsigned long i = 0; i < COUNT; i++)
        numbers[i] = i * 0x9e3779b97f4a7c15;
    pthread_barrier_wait(argument);
    REDSPY_ARRAY(numbers);
    free(numbers);
    return NULL;
}

static void *fork_soon(void *argument)
{
    pthread_barrier_wait(argument);
    usleep(10000);
    if (fork() == 0)
        _exit(0);
    return NULL;
}

/* A fork that waits for a long analysis must not make other threads' hooks give up. */
static int allocate_behind_fork(void)
{
    pthread_barrier_t barrier;
    pthread_t threads[2];
    char *pages = mmap(NULL, 65536, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_barrier_init(&barrier, NULL, 3);
    pthread_create(&threads[0], NULL, analyze_long, &barrier);
    pthread_create(&threads[1], NULL, fork_soon, &barrier);
    pthread_barrier_wait(&barrier);
    usleep(20000);
    char *block = calloc(1, 50000);
    munmap(pages, 65536);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    REDSPY_ARRAY(block);
    free(block);
    return 0;
}

static long private_kib(void)
{
    char line[256];
    long kib = -1;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "Private_Dirty:", 14) == 0)
            kib = strtol(line + 14, NULL, 10);
    fclose(file);
    return kib;
}

/* Fails if a snapshot has given this process its own copy of pages that a child shares. */
static int snapshot_beside_child(void)
{
    static unsigned long numbers[4 << 20];
    for (unsigned long i = 0; i < 4 << 20; i++)
        numbers[i] = i * i % 1000;
    __asm__ volatile("" : : "r"(numbers) : "memory");
    pid_t child = fork();
    if (child == 0)
        pause();
    long before = private_kib();
    int status = redspy_snapshot("shared");
    long copied = private_kib() - before;
    kill(child, SIGKILL);
    return status || before < 0 || copied > 8192;
}

int main(int count, char **arguments)
{
    const char *how = arguments[1];
    pthread_t thread;
    REDSPY_ARRAY(early);
    printf("buffered\n");
    if (strcmp(how, "fork") == 0)
        return allocate_behind_fork();
    if (strcmp(how, "shared") == 0)
        return snapshot_beside_child();
    if (strcmp(how, "plug-in") == 0)
        return ((int (*)(void))dlsym(dlopen(arguments[count - 1], RTLD_NOW), "exhaust"))();
    if (strcmp(how, "exec") == 0) {
        for (int i = 0; i < 12; i++)
            execl("/nonexistent", "nothing", NULL);
        execl("/bin/true", "true", NULL);
    }
    if (strcmp(how, "plain") != 0) {
        pthread_create(&thread, NULL, strcmp(how, "kill") ? do_nothing : kill_own_process, NULL);
        pthread_join(thread, NULL);
    }
    if (strcmp(how, "late") == 0)
        atexit(analyze_late);
    return 0;
}
