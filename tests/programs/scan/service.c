/*
 * A service for `redspy snapshot`. It answers each byte on standard input with a line: g leaks, o
 * adds to a list, j grows a block, p maps a pool, s gets busy, f goes on in a child, and a aborts.
 * At the end it exits with 1 if it has noticed anything.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "programs/scan/story.h"

enum { SESSIONS = 100000, LEAKED = 50000, BUFFERS = 512, BUFFER_BYTES = 16000 };

struct session {
    struct session *next;
    uint64_t id, keys[6];
};

/* It fills its chunk to the last byte. */
struct order {
    uint64_t keys[4];
    struct order *next;
};

static struct order *orders;
static struct session *sessions;
int64_t *counts;
char *journal;
static uint64_t noise[4 * MIB / 8];
static atomic_int noticed;
static atomic_long sent, handled;
static pthread_barrier_t ready;

static void *wait_by_epoll(void *unused)
{
    struct epoll_event event;
    for (int queue = epoll_create1(0);;)
        noticed |= epoll_wait(queue, &event, 1, 2) < 0;
    return unused;
}

static void *wait_by_socket(void *unused)
{
    int ends[2];
    char byte;
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1000, 0},
               sizeof(struct timeval));
    for (;;)
        noticed |= read(ends[0], &byte, 1) < 0 && errno != EAGAIN;
    return unused;
}

static void *wait_by_poll(void *unused)
{
    for (;;)
        noticed |= poll(NULL, 0, 1000) < 0 || usleep(1000) < 0;
    return unused;
}

/* Always inside a call, and never asleep. */
static void *read_at_length(void *unused)
{
    static char buffer[32 * MIB];
    for (int zeros = open("/dev/zero", O_RDONLY);;)
        noticed |= read(zeros, buffer, sizeof buffer) != sizeof buffer;
    return unused;
}

static void count_signal(int number)
{
    handled += number > 0;
}

static void *signal_itself(void *unused)
{
    for (;;)
        if (!raise(SIGRTMIN) && ++sent != handled)
            noticed = 1;
    return unused;
}

/* In an arena of its own, with a free chunk after every block. */
static void *open_sessions(void *unused)
{
    static void *gaps[SESSIONS];
    for (uint64_t i = 0; i < SESSIONS; i++) {
        struct session *session = fill_noise(malloc(sizeof *session), sizeof *session);
        session->next = sessions;
        sessions = session;
        gaps[i] = kept(malloc(i % 2 ? 40 : 200));
    }
    for (size_t i = 0; i < SESSIONS; i++) {
        free(gaps[i]);
        gaps[i] = NULL;
    }
    pthread_barrier_wait(&ready);
    for (;;)
        pause();
    return unused;
}

static void start(void *(*work)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
}

NOINLINE static void leak(void)
{
    for (size_t i = 0; i < LEAKED; i++)
        fill_noise(malloc(304), 304); /* NOLINT(clang-analyzer-unix.Malloc): on purpose */
}

static void take_orders(void)
{
    for (size_t i = 0; i < LEAKED; i++) {
        struct order *order = fill_noise(malloc(sizeof *order), sizeof *order);
        order->next = orders;
        orders = order;
    }
}

NOINLINE static void fill_buffers(void)
{
    for (size_t i = 0; i < BUFFERS; i++)
        kept(memset(kept(malloc(BUFFER_BYTES)), 0,
                    BUFFER_BYTES)); /* NOLINT(clang-analyzer-unix.Malloc) */
}

int main(int count, char **arguments)
{
    if (count > 1 && !strcmp(arguments[1], "hidden"))
        prctl(PR_SET_DUMPABLE, 0);
    counts = malloc(16 * MIB);
    FILL_BELOW(counts, 2 * MIB, 200);
    fill_noise(noise, sizeof noise);
    fill_noise(aligned_alloc(4096, 2 * MIB), 2 * MIB);
    kept(malloc(64 * MIB));
    fill_buffers();
    signal(SIGRTMIN, count_signal);
    pthread_barrier_init(&ready, NULL, 2);
    start(open_sessions);
    pthread_barrier_wait(&ready);
    start(wait_by_epoll);
    start(wait_by_socket);
    start(wait_by_poll);

    char order = 0;
    size_t journal_bytes = 0;
    do {
        if (order == 'g')
            leak();
        if (order == 'o')
            take_orders();
        if (order == 'j') {
            journal_bytes += 4 * MIB;
            journal = fill_noise(realloc(journal, journal_bytes), journal_bytes);
        }
        if (order == 'p')
            for (int i = 0; i < 128; i++) {
                char *part = mmap(NULL, MIB / 4, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                mprotect(part, MIB / 8, PROT_READ | PROT_WRITE);
                memset(part, 7, MIB / 8);
            }
        if (order == 's') {
            start(signal_itself);
            start(read_at_length);
        }
        if (order == 'f' && fork())
            _exit(wait(NULL) < 0);
        if (order == 'a')
            abort();
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        dprintf(STDOUT_FILENO, "%d\n", getpid());
        errno = 0;
    } while (read(STDIN_FILENO, &order, 1) == 1);
    _exit(noticed || errno);
}
