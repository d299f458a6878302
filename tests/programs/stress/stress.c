/*
 * stress SEED SECONDS LIBRARY...: threads allocate, resize and free each other's blocks, map,
 * analyse, fork and load libraries, while snapshots run. Prints the calls that were accepted.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <redspy.h>

#include "unit/tap.h"

enum { THREADS = 6, SLOTS = 512, STEPS_PER_THREAD = 20000 };

/* A block starts with its size, and the rest is that number's low byte. */
static _Atomic(size_t *) slots[SLOTS];
static _Atomic long arrays, registers, children;
static char **libraries;
static uint64_t library_count;
static time_t deadline;

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "stress: %s\n", what);
        abort();
    }
}

static size_t random_size(uint64_t *seed)
{
    static const size_t limits[] = {64, 64, 500, 500, 500, 8000, 8000, 200000};
    size_t limit = next_random(seed) % 500 ? limits[next_random(seed) % 8] : 3000000;
    return 16 + next_random(seed) % limit;
}

static size_t *fill(size_t *block, size_t bytes)
{
    memset(block, (int)bytes, bytes);
    *block = bytes;
    return block;
}

static void check(const size_t *block)
{
    const unsigned char *bytes = (const unsigned char *)block;
    require(bytes[*block - 1] == (unsigned char)*block && bytes[8] == (unsigned char)*block,
            "a block changed");
}

static void analyze(const void *start, size_t bytes, uint64_t *seed)
{
    char name[32];
    snprintf(name, sizeof name, "%zu", bytes);
    require(
        !redspy_analyze_array(name, (const char *)start + next_random(seed) % bytes, 1, 0, false),
        "a live object was refused");
    arrays++;
}

static void map_and_cut(uint64_t *seed)
{
    size_t page = 4096, pages = 3 + next_random(seed) % 300;
    char *start =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(start, 1, pages * page);
    munmap(start + page, page);
    char *tail = mremap(start + 2 * page, (pages - 2) * page, pages * page, MREMAP_MAYMOVE);
    analyze(start, page, seed);
    analyze(tail, pages * page, seed);
    munmap(start, page);
    munmap(tail, pages * page);
}

static void use_library(uint64_t *seed)
{
    void *library = dlopen(libraries[next_random(seed) % library_count], RTLD_NOW);
    require(library, "dlopen failed");
    char *(*table)(void) = dlsym(library, "library_table");
    analyze(table(), 12345, seed);
    dlclose(library);
}

static void fork_child(uint64_t *seed)
{
    pid_t child = fork();
    if (child == 0) {
        free(fill(malloc(50000), 50000));
        if (next_random(seed) % 8 == 0) {
            analyze(fill(malloc(9000), 9000), 9000, seed);
            _exit(1);
        }
        _exit(0);
    }
    int status;
    require(waitpid(child, &status, 0) == child && WIFEXITED(status), "a child died");
    children += WEXITSTATUS(status);
}

static void step(uint64_t *seed)
{
    _Atomic(size_t *) *slot = &slots[next_random(seed) % SLOTS];
    size_t *block = atomic_exchange(slot, NULL), bytes = random_size(seed);
    uint64_t choice = next_random(seed) % 20000;
    if (block)
        check(block);
    if (choice < 1)
        require(redspy_snapshot("stress") == 0, "a snapshot was refused");
    else if (choice < 3)
        fork_child(seed);
    else if (choice < 6)
        use_library(seed);
    else if (choice < 9)
        map_and_cut(seed);
    else if (choice < 25 && block)
        analyze(block, *block, seed);
    else if (choice < 40) {
        REDSPY_REGS();
        registers++;
    }

    if (choice % 3) {
        free(block);
        block = choice % 3 == 1 ? malloc(bytes) : calloc(1, bytes);
    } else {
        block = realloc(block, bytes);
    }
    free(atomic_exchange(slot, fill(block, bytes)));
}

static void *run_steps(void *seed)
{
    for (int i = 0; i < STEPS_PER_THREAD; i++)
        step(seed);
    return NULL;
}

/* The threads that do the work come and go. */
static void *run_threads(void *seed)
{
    do {
        pthread_t thread;
        require(pthread_create(&thread, NULL, run_steps, seed) == 0, "no thread");
        pthread_join(thread, NULL);
    } while (time(NULL) < deadline);
    return NULL;
}

int main(int count, char **arguments)
{
    require(count > 3, "usage: stress SEED SECONDS LIBRARY...");
    deadline = time(NULL) + strtol(arguments[2], NULL, 10);
    libraries = arguments + 3;
    library_count = (uint64_t)count - 3;

    pthread_t threads[THREADS];
    uint64_t seeds[THREADS];
    for (int i = 0; i < THREADS; i++) {
        seeds[i] = strtoul(arguments[1], NULL, 10) * THREADS + (uint64_t)i;
        pthread_create(&threads[i], NULL, run_threads, &seeds[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld %ld\n", arrays + children, (long)registers);
}
