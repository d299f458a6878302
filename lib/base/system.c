#include "base/system.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "base/own.h"

enum { NS_PER_SECOND = 1000000000 };

void *system_map(size_t bytes)
{
    long address = system_call(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address < 0)
        return NULL;
    own_add((uintptr_t)address, (uintptr_t)address + bytes);
    return (void *)address;
}

void system_unmap(void *pages, size_t bytes)
{
    own_remove((uintptr_t)pages, (uintptr_t)pages + bytes);
    system_call(SYS_munmap, pages, bytes);
}

long system_write(int descriptor, const void *bytes, size_t length)
{
    long written;
    do
        written = system_call(SYS_write, descriptor, bytes, length);
    while (written == -EINTR);
    return written;
}

signal_mask system_block_signals(void)
{
    signal_mask blocked = ~SIGNAL_BIT(SIGSYS), previous = 0;
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &previous, sizeof blocked);
    return previous;
}

void system_restore_signals(signal_mask mask)
{
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

void system_wait(const _Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns)
{
    struct timespec timeout = {(time_t)(timeout_ns / NS_PER_SECOND),
                               (long)(timeout_ns % NS_PER_SECOND)};
    system_call(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, timeout_ns ? &timeout : NULL);
}

void system_wake(const _Atomic uint32_t *word, int threads)
{
    system_call(SYS_futex, word, FUTEX_WAKE_PRIVATE, threads);
}

/* Through libc for the sake of the vDSO. These clocks cannot fail, so errno is safe. */
static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t system_now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t system_roughly_now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC_COARSE);
}

pid_t system_process_id(void)
{
    return (pid_t)system_call(SYS_getpid);
}

const char *system_error_text(int error)
{
    const char *text = strerrordesc_np(error);
    return text ? text : "Unknown error";
}
