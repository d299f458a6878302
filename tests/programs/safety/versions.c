/* Hosts that are bound to old versions of libc's functions, or that use its newest. */
#include <malloc.h>
#include <time.h>

#include "safety.h"

#ifdef OLDEST
typedef int timer_id;
#else
typedef timer_t timer_id;
#endif

/* With no VERSION the references have the default one, or none if libc is not linked. */
#ifdef VERSION
__asm__(".symver timer_create, timer_create@" VERSION "\n"
        ".symver timer_settime, timer_settime@" VERSION);
#endif

void timers(void)
{
    struct {
        timer_id id;
        int after;
    } timer = {.after = 42};
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM};
    /* Two, since the first has the number 0 in every version. */
    for (int round = 0; round < 2; round++) {
        CHECK(timer_create(CLOCK_MONOTONIC, &event, opaque(&timer)) == 0 && timer.after == 42);
        struct itimerspec soon = {.it_value.tv_nsec = 1};
        CHECK(timer_settime((timer_t)(intptr_t)timer.id, 0, &soon, NULL) == 0);
        CHECK(sigwaitinfo(&alarm, NULL) == SIGALRM);
    }
}

static void timers_of_plugin(void)
{
    ((void (*)(void))find(load(arguments[0], RTLD_LOCAL), "timers"))();
}

/* libc_malloc_debug tells the size that was asked for, and libc what it was rounded to. */
static void usable_sizes(void)
{
    SAY("%zu %zu\n", malloc_usable_size(filled(3)), malloc_usable_size(aligned_alloc(64, 64)));
}

void free_sized(void *block, size_t bytes) __attribute__((weak));
void free_aligned_sized(void *block, size_t alignment, size_t bytes) __attribute__((weak));

static void sized_frees(void)
{
    for (size_t bytes = 128; bytes <= LARGE; bytes *= 512) {
        char *plain = filled(bytes), *aligned = memset(aligned_alloc(64, bytes), 7, bytes);
        analyse("live", plain);
        analyse("live", aligned);
        free_sized ? free_sized(opaque(plain), bytes) : free(opaque(plain));
        free_aligned_sized ? free_aligned_sized(opaque(aligned), 64, bytes) : free(opaque(aligned));
        analyse("freed", plain);
        analyse("freed", aligned);
    }
    if (free_sized)
        free_sized(NULL, 0);
}

CASES(CASE(timers), CASE(timers_of_plugin), CASE(usable_sizes), CASE(sized_frees))
