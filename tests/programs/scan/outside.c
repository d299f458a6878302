/* outside STORY: what only the command can see, which each story waits for. */
#include <redspy.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "programs/scan/story.h"

enum { COUNT = 4 << 20, BYTES = 4 * COUNT, STEPS = 8 };

/* All that the command has read so far. It is our parent, unless the test names it. */
static unsigned long long bytes_read(void)
{
    char name[64];
    unsigned long long bytes = 0;
    const char *watcher = getenv("WATCHER");
    snprintf(name, sizeof name, "/proc/%d/io", watcher ? atoi(watcher) : getppid());
    FILE *file = fopen(name, "r");
    if (!file || fscanf(file, "rchar: %llu", &bytes) != 1)
        exit(3);
    fclose(file);
    return bytes;
}

static void await_reading(unsigned long long bytes)
{
    for (unsigned long long start = bytes_read(); bytes_read() < start + bytes;)
        usleep(2000);
}

/* More than one round of glimpses reads, in a process with one large block. */
static void await_glimpse(void)
{
    await_reading(100000);
}

static void *levels(void)
{
    uint32_t *array = malloc(BYTES);
    FILL_BELOW(array, COUNT, 200);
    return array;
}

static void hooked_exit(void)
{
    levels();
    syscall(SYS_exit_group, 7);
}

#ifdef RAW_EXIT
static void raw_exit(void)
{
    levels();
    await_reading(4 * BYTES);
    __asm__ volatile("syscall" : : "a"(SYS_exit_group), "D"(7));
}
#else
static void raw_exit(void)
{
    abort();
}
#endif

/* In blocks too small to be watched for being idle, which the command would leave unread. */
static void fill_and_await_snapshot(int times)
{
    enum { PARTS = 256 };
    for (int i = 0; i < times * PARTS; i++) {
        uint32_t *part = malloc(BYTES / PARTS);
        FILL_BELOW(part, COUNT / PARTS, 200);
    }
    await_reading(3ULL * times * BYTES);
}

static void killed(void)
{
    fill_and_await_snapshot(1);
    raise(SIGKILL);
}

/* Its last snapshot is a periodic one, which lists so large a process and reads nothing. */
static void large_killed(void)
{
    fill_noise(kept(malloc(BYTES / 2)), BYTES / 2);
    fill_and_await_snapshot(10);
    free(kept(malloc(8000)));
    raise(SIGKILL);
}

static void steps(bool works)
{
    void *array = malloc(BYTES);
    for (int step = 0; step < STEPS; step++) {
        if (works)
            fill_noise(array, BYTES);
        else
            kept(memset(kept(array), 0, BYTES));
        await_glimpse();
        kept(memset(kept(array), 0, BYTES));
        redspy_snapshot("between steps");
    }
}

static void work_array(void)
{
    steps(true);
}

static void zero_array(void)
{
    steps(false);
}

#define STORIES(X) X(hooked_exit) X(raw_exit) X(killed) X(large_killed) X(work_array) X(zero_array)
TELL(STORIES)
