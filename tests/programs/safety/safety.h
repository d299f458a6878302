/* What the host-safety programs share. Each runs the case that its first argument names. */
#ifndef REDSPY_TESTS_SAFETY_H
#define REDSPY_TESTS_SAFETY_H

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "redspy.h"

#pragma weak redspy_snapshot

enum { PAGE = 4096, LARGE = 64 * 1024, MIB = 1024 * 1024, CHECK_FAILED = 70 };

/* Unbuffered, as cases fork, crash and call _exit. */
#define SAY(...) dprintf(STDOUT_FILENO, __VA_ARGS__)

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            dprintf(STDERR_FILENO, "%s:%d: %s (%m)\n", __FILE__, __LINE__, #condition);            \
            _exit(CHECK_FAILED);                                                                   \
        }                                                                                          \
    } while (0)

/* Keeps the compiler from removing an allocation, or from knowing what a pointer is. */
static inline void *opaque(void *pointer)
{
    __asm__ volatile("" : "+r"(pointer) : : "memory");
    return pointer;
}

/* A block that the scan has reason to read to its end. */
static inline char *filled(size_t bytes)
{
    void *block = malloc(bytes);
    CHECK(block);
    return (char *)opaque(memset(block, 7, bytes));
}

static inline char *mapped(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    return (char *)memset(pages, 7, bytes);
}

/* These two do nothing without the library. */
static inline void analyse(const char *name, const void *block)
{
    redspy_array_if_loaded_(name, block, 1, 0);
}

static inline void snapshot(void)
{
    if (redspy_snapshot)
        redspy_snapshot("test");
}

/* Leaves a record that takes the hooks, the unwinder and the profile. */
static inline void witness(const char *name)
{
    char *block = filled(LARGE);
    analyse(name, block);
    free(block);
}

static inline void churn(void)
{
    for (size_t bytes = 8; bytes <= LARGE; bytes *= 2)
        free(filled(bytes));
}

/* Threads that call a function over and over, at least once, until they are stopped. */
struct crowd {
    void (*work)(void);
    int count, stopping;
    pthread_t threads[8];
};

static inline void *crowd_member(void *argument)
{
    struct crowd *crowd = (struct crowd *)argument;
    do
        crowd->work();
    while (!__atomic_load_n(&crowd->stopping, __ATOMIC_RELAXED));
    return NULL;
}

static inline struct crowd *crowd_start(int count, void (*work)(void))
{
    struct crowd *crowd = (struct crowd *)calloc(1, sizeof *crowd);
    CHECK(crowd);
    crowd->work = work;
    crowd->count = count;
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&crowd->threads[i], NULL, crowd_member, crowd) == 0);
    return crowd;
}

static inline void crowd_stop(struct crowd *crowd)
{
    __atomic_store_n(&crowd->stopping, 1, __ATOMIC_RELAXED);
    for (int i = 0; i < crowd->count; i++)
        CHECK(pthread_join(crowd->threads[i], NULL) == 0);
    free(crowd);
}

static inline void *in_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, NULL, work, argument) == 0);
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

static inline int status_of(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

static inline void *load(const char *path, int flags)
{
    void *library = dlopen(path, RTLD_NOW | flags);
    if (!library)
        dprintf(STDERR_FILENO, "%s\n", dlerror());
    CHECK(library);
    return library;
}

static inline void *find(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    CHECK(symbol);
    return symbol;
}

static inline void limit(int resource, rlim_t value)
{
    struct rlimit both = {value, value};
    CHECK(setrlimit((__rlimit_resource_t)resource, &both) == 0);
}

/* The words that follow the name of the case. */
static char **arguments __attribute__((unused));

struct test_case {
    const char *name;
    void (*run)(void);
};

/* clang-format off */
#define CASE(function) {#function, function}
/* clang-format on */

/* A case that returns is followed by a snapshot and a witness. */
#define CASES(...)                                                                                 \
    int main(int count, char **words)                                                              \
    {                                                                                              \
        static const struct test_case cases[] = {__VA_ARGS__, {NULL, NULL}};                       \
        const struct test_case *chosen = cases;                                                    \
        while (count > 1 && chosen->name && strcmp(chosen->name, words[1]) != 0)                   \
            chosen++;                                                                              \
        CHECK(count > 1 && chosen->name);                                                          \
        arguments = words + 2;                                                                     \
        chosen->run();                                                                             \
        snapshot();                                                                                \
        witness("witness");                                                                        \
        SAY("done\n");                                                                             \
        return 0;                                                                                  \
    }

#endif
