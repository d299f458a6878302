/*
 * Direct system calls. They pass no hook, are not cancellation points, leave errno alone and are
 * safe in signal handlers. A failure is a negative errno value. redspy-safety(7) lists every call.
 */
#ifndef REDSPY_BASE_SYSTEM_H
#define REDSPY_BASE_SYSTEM_H

#include <stdbool.h>
#include <sys/syscall.h>
#include <sys/types.h>

#include "base/compiler.h"

ALWAYS_INLINE long system_call6(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "0"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

/* system_call(SYS_name, up to six integers or pointers) */
#define system_call(...) SYSTEM_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_PADDED(number, a, b, c, d, e, f, ...)                                          \
    system_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* The kernel's signal set: signal n is bit n - 1. */
typedef uint64_t signal_mask;
#define SIGNAL_BIT(number) ((signal_mask)1 << ((number)-1))

/* What rt_sigaction takes, which is not libc's struct sigaction. */
struct kernel_action {
    void (*handler)(int number);
    unsigned long flags;
    void (*restorer)(void);
    signal_mask mask;
};

/* Zeroed, private, writable pages, or NULL. */
void *system_map(size_t bytes);
void system_unmap(void *pages, size_t bytes);

/* One write, repeated only on EINTR. Returns the bytes written. */
long system_write(int descriptor, const void *bytes, size_t length);

/* Blocks every signal but SIGSYS, which a seccomp filter may raise. Returns the previous mask. */
signal_mask system_block_signals(void);
void system_restore_signals(signal_mask mask);

/* Sleeps while *word is `expected`, for at most timeout_ns if that is not 0. May return early. */
void system_wait(const _Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns);
void system_wake(const _Atomic uint32_t *word, int threads);

/* Monotonic. The second may be a tick behind, and is five times as quick. */
uint64_t system_now_ns(void);
uint64_t system_roughly_now_ns(void);

pid_t system_process_id(void);

/* The text for a positive errno value, untranslated. */
const char *system_error_text(int error);

#endif
