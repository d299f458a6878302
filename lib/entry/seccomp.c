/* prctl and syscall, by which a program installs a seccomp filter or sets signals unseen. */
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "entry/hooks.h"
#include "lifecycle/sandbox.h"
#include "probes/trap_guard.h"

static void before_prctl(long option, long mode, long filter)
{
    if ((int)option == PR_SET_SECCOMP && mode == SECCOMP_MODE_STRICT)
        sandbox_before_filter(NULL);
    if ((int)option == PR_SET_SECCOMP && mode == SECCOMP_MODE_FILTER && filter)
        sandbox_before_filter((const struct sock_fprog *)filter);
}

static void before_seccomp(unsigned operation, unsigned flags, long filter)
{
    if (operation == SECCOMP_SET_MODE_STRICT && !flags && !filter)
        sandbox_before_filter(NULL);
    if (operation == SECCOMP_SET_MODE_FILTER && filter)
        sandbox_before_filter((const struct sock_fprog *)filter);
}

/* Both are variadic in libc, and take their words in the same places as these do. */
long prctl_hook(long option, long a, long b, long c, long d) __asm__("prctl");
long syscall_hook(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");

EXPORT long prctl_hook(long option, long a, long b, long c, long d)
{
    hook_needs_host();
    before_prctl(option, a, b);
    return host.prctl((int)option, a, b, c, d);
}

/* A tail call, since clone and vfork return on a stack that no frame of ours survives on. */
EXPORT long syscall_hook(long number, long a, long b, long c, long d, long e, long f)
{
    hook_needs_host();
    if (unlikely(number == SYS_prctl))
        before_prctl(a, b, c);
    if (unlikely(number == SYS_seccomp))
        before_seccomp((unsigned)a, (unsigned)b, c);
    trap_guard_before_system_call(number, a, b);
    return host.syscall(number, a, b, c, d, e, f);
}
