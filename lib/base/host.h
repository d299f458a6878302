/*
 * The functions that our hooks hide: the next definition of each in the host's search order.
 * All are looked up once, at start-up, since dlsym is unsafe wherever a hook may be called.
 */
#ifndef REDSPY_BASE_HOST_H
#define REDSPY_BASE_HOST_H

#include <linux/capability.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <threads.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/compiler.h"

/* libc has these without declaring them. */
int capset(struct __user_cap_header_struct *header, const struct __user_cap_data_struct *data);
int pivot_root(const char *root, const char *old);
typedef int program_main(int, char **, char **);
int __libc_start_main(program_main *main, int count, char **arguments, void (*initialize)(void),
                      void (*finalize)(void), void (*finalize_loader)(void), void *stack_end);

/* clang-format off */

/* Those of which glibc has more than one definition, with the version that our hook stands for. */
#define HOST_VERSIONED_FUNCTIONS(X) \
    X(malloc, "2.2.5") X(free, "2.2.5") X(calloc, "2.2.5") X(realloc, "2.2.5") \
    X(posix_memalign, "2.2.5") X(aligned_alloc, "2.16") X(memalign, "2.2.5") X(valloc, "2.2.5") \
    X(pvalloc, "2.2.5") X(malloc_usable_size, "2.2.5") X(timer_create, "2.34")

#define HOST_FUNCTIONS(X) \
    X(mmap) X(munmap) X(mremap) X(madvise) X(posix_madvise) \
    X(sigaction) X(signal) X(sysv_signal) X(kill) X(killpg) \
    X(sigprocmask) X(pthread_sigmask) X(pthread_attr_setsigmask_np) X(pthread_setcanceltype) \
    X(pthread_cancel) X(setcontext) X(swapcontext) X(sigaltstack) \
    X(pthread_create) X(thrd_create) X(clone) \
    X(execve) X(execv) X(execvp) X(execvpe) X(fexecve) X(execveat) X(exit) X(_exit) \
    X(setuid) X(seteuid) X(setfsuid) X(setreuid) X(setresuid) X(chroot) X(pivot_root) X(setns) \
    X(close) X(close_range) X(closefrom) \
    X(daemon) X(dup2) X(dup3) X(fclose) X(capset) X(prctl) X(syscall) X(__libc_start_main)
/* clang-format on */

struct host_functions {
#define HOST_MEMBER(name, ...) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    HOST_VERSIONED_FUNCTIONS(HOST_MEMBER)
    HOST_FUNCTIONS(HOST_MEMBER)
#undef HOST_MEMBER
    __typeof__(timer_create) *oldest_timer_create;
    void *earlier_malloc; /* one that comes before ours and hides it, or NULL */
    bool resolved;
    bool tracked; /* resolved, and not beside a checker: all that the allocator hooks test */
};

extern HIDDEN struct host_functions host;

/* Fills in `host`. dlsym may allocate meanwhile. */
void host_resolve(void);

/* Whether code belongs to a library that replaces glibc's malloc, such as jemalloc. */
bool host_is_allocator_code(uintptr_t address);

/* Whether an address lies in libredspy itself. */
bool host_is_our_address(uintptr_t address);

/* Tells base/own.h of them. */
void host_add_our_pages(void);

#endif
