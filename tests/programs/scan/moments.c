/* moments NAME: one story of memory over time. The array that matters comes from subject(). */
#include <fenv.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "redspy.h"
#include "unit/tap.h"

enum { BYTES = 4 << 20, COUNT = BYTES / 4, PAGE = 4096 };

static uint64_t seed = 1;
static void *volatile kept[1 << 18];
static size_t kept_count;

static void *keep(void *block)
{
    kept[kept_count++] = block;
    return block;
}

__attribute__((noinline)) static uint32_t *subject(size_t bytes)
{
    return keep(malloc(bytes));
}

__attribute__((noinline)) static uint32_t *other(size_t bytes)
{
    return keep(malloc(bytes));
}

/* Values below `limit`, or any if that is 0. */
static uint32_t *fill(uint32_t *array, size_t bytes, uint32_t limit)
{
    for (size_t i = 0; i < bytes / 4; i++) {
        uint32_t value = (uint32_t)next_random(&seed);
        ((volatile uint32_t *)array)[i] = limit ? value % limit : value;
    }
    return array;
}

static void snapshots(int count)
{
    while (count--)
        if (redspy_snapshot("now"))
            exit(3);
}

static uint32_t *map(size_t bytes)
{
    uint32_t *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, bytes, MADV_NOHUGEPAGE);
    return pages;
}

static void untouched(void)
{
    uint32_t *pages = map(BYTES);
    snapshots(1);
    unsigned char resident[BYTES / PAGE];
    if (mincore(pages, BYTES, resident) || memchr(resident, 1, sizeof resident))
        exit(4);
}

static void only_read(void)
{
    volatile uint32_t *pages = map(BYTES);
    for (size_t i = 0; i < COUNT; i += PAGE / 4)
        (void)pages[i];
}

static void mapping(void)
{
    munmap(fill(map(BYTES), BYTES, 200), BYTES);
}

static void guarded(void)
{
    mprotect((char *)fill(map(BYTES), BYTES, 200) + BYTES / 2, 2 * PAGE, PROT_NONE);
}

static uint32_t *recycled(void)
{
    mallopt(M_MMAP_THRESHOLD, 4 * BYTES);
    mallopt(M_TRIM_THRESHOLD, 8 * BYTES);
    uint32_t *old = fill(other(BYTES), BYTES, 200);
    uintptr_t address = (uintptr_t)old;
    free(old);
    uint32_t *array = subject(BYTES);
    if ((uintptr_t)array != address)
        exit(5);
    return array;
}

static void stale(void)
{
    fill(recycled(), 1000, 200);
    snapshots(2);
}

static void stale_pool(void)
{
    mallopt(M_TRIM_THRESHOLD, 8 * BYTES);
    for (int i = 0; i < 300; i++)
        fill(other(8000), 8000, 200);
    for (int i = 0; i < 300; i++)
        free(kept[i]);
    for (int i = 0; i < 300; i++)
        subject(8000);
    snapshots(2);
}

static void rewritten(void)
{
    fill(recycled(), BYTES, 200);
}

static void partly_rewritten(void)
{
    uint32_t *array = recycled();
    fill(fill(array, BYTES - 4000, 0), BYTES / 10 * 9, 200);
}

/* Gives back the whole pages of a block, and fails if a snapshot brings any in. */
static void stays_out(char *block, size_t bytes)
{
    char *first = block + -(uintptr_t)block % PAGE;
    size_t pages = (size_t)(block + bytes - first) / PAGE;
    unsigned char resident[BYTES / PAGE];
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    madvise(first, pages * PAGE, MADV_DONTNEED);
    snapshots(1);
    if (mincore(first, pages * PAGE, resident) || memchr(resident, 1, pages))
        exit(4);
}

static void given_back(void)
{
    stays_out((char *)recycled(), BYTES);
    for (int i = 0; i < 20; i++) {
        free(fill(other(16000), 16000, 200));
        stays_out((char *)subject(16000), 16000);
    }
}

static void reservations(void)
{
    for (int i = 0; i < 200; i++)
        keep(mmap(NULL, (size_t)1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    fill(subject(BYTES), BYTES, 200);
}

static void mask(void)
{
    char *pages = (char *)map(BYTES);
    for (size_t at = 0; at < BYTES; at += BYTES / 8)
        memset(pages + at, 1, BYTES / 16);
}

static void half_counted(void)
{
    uint32_t *pages = map(BYTES);
    for (uint32_t i = 0; i < COUNT / 2; i++)
        pages[i] = i;
}

static void half_constant(void)
{
    redspy_analyze_array("half", memset(map(BYTES), 1, BYTES / 2), 4, 0, false);
}

static void zeros_freed(void)
{
    for (volatile int i = 0; i < 8; i++)
        fill(subject(BYTES), BYTES, 1);
    for (int i = 0; i < 8; i++)
        free(kept[i]);
}

static void wiped(void)
{
    free(fill(fill(subject(BYTES), BYTES, 0), BYTES, 1));
}

static void wiped_late(void)
{
    uint32_t *array = fill(subject(BYTES), BYTES, 0);
    snapshots(1);
    fill(array, BYTES, 1);
}

static void filled_later(void)
{
    uint32_t *array = fill(subject(BYTES), BYTES, 1);
    snapshots(1);
    free(fill(array, BYTES, 0));
}

static void zero_then_freed(void)
{
    uint32_t *array = fill(subject(BYTES), BYTES, 1);
    snapshots(1);
    free(array);
}

static void zero_then_narrow(void)
{
    uint32_t *array = fill(subject(BYTES), BYTES, 1);
    snapshots(1);
    fill(array, BYTES, 200);
}

static void fades(void)
{
    uint32_t *array = fill(subject(BYTES), BYTES, 1);
    fill(other(BYTES / 2), BYTES / 2, 200);
    snapshots(3);
    fill(array, BYTES, 0);
}

static void grow_to(uint32_t limit)
{
    uint32_t *array = fill(subject(BYTES), BYTES, 200);
    snapshots(2);
    fill(array, BYTES, limit);
    snapshots(1);
    fill(array, BYTES, 200);
}

static void widens(void)
{
    grow_to(60000);
}

static void outgrows(void)
{
    grow_to(0);
}

static void scratch(void)
{
    for (int i = 0; i < 20; i++)
        free(fill(subject(BYTES), BYTES, 200));
}

static void copies_apart(void)
{
    for (int i = 0; i < 4; i++) {
        seed = 1;
        uint32_t *array = fill(i % 2 ? subject(BYTES) : other(BYTES), BYTES, 0);
        snapshots(1);
        free(array);
    }
}

static void copies_together(void)
{
    for (volatile int i = 0; i < 4; i++) {
        seed = 1;
        fill(subject(BYTES), BYTES, 0);
    }
}

static void one_wide_sibling(void)
{
    for (volatile int i = 0; i < 3; i++)
        fill(subject(BYTES), BYTES, i == 2 ? 0 : 200);
}

static void early_peak(void)
{
    free(fill(subject(BYTES), BYTES, 200));
    fill(other(BYTES / 8), BYTES / 8, 0);
}

/* A fifth above an earlier peak. */
static void higher_plateau(void)
{
    uint32_t *large = fill(other(15 * BYTES), 15 * BYTES, 0);
    free(fill(other(BYTES), BYTES, 0));
    fill(subject(4 * BYTES), 4 * BYTES, 200);

    free(large);
}

static void partly_used(void)
{
    fill(fill(subject(BYTES), BYTES, 1), BYTES / 4, 0);
}

static void mostly_used(void)
{
    fill(fill(subject(BYTES), BYTES, 1), BYTES / 8 * 7, 0);
}

static void used_up_later(void)
{
    uint32_t *array = fill(fill(subject(BYTES), BYTES, 1), BYTES / 4, 0);
    snapshots(1);
    fill(array, BYTES, 0);
}

static void tiny(void)
{
    fill(other(4 * BYTES), 4 * BYTES, 0);
    fill(subject(100000), 100000, 200);
}

static void pool(void)
{
    for (int i = 0; i < 1000; i++)
        fill(subject(4080), 4080, 200);
}

static void zero_pool(void)
{
    for (int i = 0; i < 500; i++)
        fill(subject(8000), 8000, 1);
}

static void small_blocks(void)
{
    for (int i = 0; i < 200000; i++)
        fill(fill(subject(64), 64, 1), 16, 0);
}

static void in_child(void (*work)(uint32_t *), uint32_t *array)
{
    int status;
    if (!fork()) {
        work(array);
        exit(0);
    }
    if (wait(&status) < 0 || status)
        exit(6);
}

static void touch_little(uint32_t *array)
{
    fill(array, PAGE, 200);
}

static void make_own(uint32_t *array)
{
    touch_little(array);
    fill(other(BYTES), BYTES, 60000);
}

static void idle_child(void)
{
    in_child(touch_little, fill(subject(BYTES), BYTES, 200));
}

static void busy_child(void)
{
    in_child(make_own, fill(subject(BYTES), BYTES, 200));
}

static void fill_all(uint32_t *array)
{
    fill(array, BYTES, 0);
}

static void filled_by_child(void)
{
    in_child(fill_all,
             mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
}

static void zeros_shared(void)
{
    int ends[2];
    char byte;
    uint32_t *array = subject(BYTES);
    snapshots(1); /* as a periodic one may, while it is still untouched */
    fill(array, BYTES, 1);
    if (pipe(ends))
        exit(6);
    if (!fork())
        _exit(close(ends[1]) || read(ends[0], &byte, 1)); /* outlives its parent */
}

static void sleeps(void)
{
    fill(subject(BYTES), BYTES, 200);
    while (
        system("LD_PRELOAD= test $(cat \"$REDSPY_OUTPUT\"/*.jsonl | grep -c '\"periodic\"') -ge 3"))
        usleep(50000);
    pthread_exit(NULL);
}

static void terminated(void)
{
    fill(subject(BYTES), BYTES, 200);
    raise(SIGTERM);
}

static void killed(void)
{
    fill(subject(BYTES), BYTES, 200);
    snapshots(1);
    raise(SIGKILL);
}

static void traps(void)
{
    uint32_t *array = subject(BYTES);
    for (size_t i = 0; i < COUNT; i++)
        array[i] = i % 2 ? 0x3f800000 : 0x7fa00000 + (uint32_t)(i % 64); /* signalling NaNs */
    feenableexcept(FE_ALL_EXCEPT);
    snapshots(1);
    if (fetestexcept(FE_ALL_EXCEPT))
        exit(7);
}

static void in_region(void)
{
#pragma omp parallel num_threads(4)
    {
        uint32_t *array;
#pragma omp critical
        array = fill(subject(BYTES), BYTES, 200);
#pragma omp barrier
        free(array);
    }
}

static void reserved(void)
{
    redspy_analyze_array("reserved", fill(map(BYTES), BYTES / 16, 200), 4, 0, false);
}

static void *churn(void *unused)
{
    for (;;) {
        uint32_t *pages = map(BYTES / 4);
        memset(pages, 1, BYTES / 4);
        munmap(pages, BYTES / 4);
    }
    return unused;
}

static void races(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, churn, NULL);
    snapshots(300);
}

/* clang-format off */
#define STORIES(X) \
    X(untouched) X(only_read) X(mapping) X(guarded) X(stale) X(rewritten) X(wiped) X(wiped_late) \
    X(filled_later) X(zero_then_freed) X(zero_then_narrow) X(fades) X(widens) X(outgrows) \
    X(scratch) X(copies_apart) X(copies_together) X(one_wide_sibling) X(early_peak) X(tiny) \
    X(pool) X(small_blocks) X(idle_child) X(busy_child) X(sleeps) X(terminated) X(killed) \
    X(traps) X(races) X(zero_pool) X(in_region) X(reserved) X(stale_pool) \
    X(partly_rewritten) X(given_back) X(reservations) X(mask) X(half_counted) X(half_constant) \
    X(zeros_freed) X(filled_by_child) X(zeros_shared) X(higher_plateau) \
    X(partly_used) X(mostly_used) X(used_up_later)
/* clang-format on */

int main(int count, char **arguments)
{
#define ROW(name) {#name, name},
    static const struct {
        const char *name;
        void (*tell)(void);
    } stories[] = {STORIES(ROW)};
    for (size_t i = 0; i < sizeof stories / sizeof *stories && count == 2; i++)
        if (!strcmp(arguments[1], stories[i].name)) {
            stories[i].tell();
            return 0;
        }
    return 2;
}
