/* The calls by which a program confines itself, and syscall, by which it may set signals unseen. */
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/self.h"
#include "entry/close.h"
#include "entry/hooks.h"
#include "lifecycle/finish.h"
#include "lifecycle/rights.h"
#include "lifecycle/sandbox.h"
#include "objects/mappings.h"
#include "probes/trap_guard.h"
#include "scan/ticker.h"
#include "state/ticks.h"

static void before_prctl(long option, long mode, long filter)
{
    if ((int)option == PR_SET_DUMPABLE && !mode)
        rights_before_loss();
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

static void before_system_call(long number, long a, long b, long c)
{
    switch (number) {
    case SYS_prctl:
        before_prctl(a, b, c);
        break;
    case SYS_seccomp:
        before_seccomp((unsigned)a, (unsigned)b, c);
        break;
    case SYS_clone:
    case SYS_clone3:
        self_note_clone();
        break;
    case SYS_madvise:
        self_note_advice((int)c);
        break;
    case SYS_setuid:
    case SYS_setfsuid:
        rights_before_user((uid_t)a);
        break;
    case SYS_setreuid:
    case SYS_setresuid:
        rights_before_user((uid_t)b);
        break;
    case SYS_chroot:
    case SYS_pivot_root:
        rights_before_new_root();
        break;
    case SYS_setns:
        rights_before_namespace((int)b);
        break;
    case SYS_capset:
    case SYS_landlock_restrict_self:
        rights_before_loss();
        break;
    default:
        break;
    }
}

static bool changes_capabilities(long option)
{
    return (int)option == PR_SET_KEEPCAPS || (int)option == PR_SET_SECUREBITS;
}

static long with_helper_renewed(long result)
{
    ticker_renew();
    return result;
}

EXPORT int capset(struct __user_cap_header_struct *header,
                  const struct __user_cap_data_struct *data)
{
    hook_needs_host();
    rights_before_loss();
    return (int)with_helper_renewed(host.capset(header, data));
}

/* Both are variadic in libc, and take their words in the same places as these do. */
long prctl_hook(long option, long a, long b, long c, long d) __asm__("prctl");
long syscall_hook(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");

EXPORT long prctl_hook(long option, long a, long b, long c, long d)
{
    hook_needs_host();
    before_prctl(option, a, b);
    if (changes_capabilities(option))
        return with_helper_renewed(host.prctl((int)option, a, b, c, d));
    return host.prctl((int)option, a, b, c, d);
}

/* A tail call, since clone and vfork return on a stack that no frame of ours survives on. */
EXPORT long syscall_hook(long number, long a, long b, long c, long d, long e, long f)
{
    hook_needs_host();
    if (unlikely(number == SYS_close) && close_is_withheld((int)a))
        return 0;
    if (unlikely(number == SYS_close_range))
        return close_range_but_ours((unsigned)a, (unsigned)b, (int)c);
    if (unlikely(number == SYS_exit_group))
        finish_image();
    if (unlikely(number == SYS_munmap || number == SYS_mremap) && !this_thread.inside &&
        (uintptr_t)a % PAGE_BYTES == 0)
        mappings_forget_if_any((uintptr_t)a, (uintptr_t)a + (uintptr_t)b);
    before_system_call(number, a, b, c);
    trap_guard_before_system_call(number, a, b);
    ticks_before_system_call(number, a, b);
    if (unlikely(number == SYS_capset || (number == SYS_prctl && changes_capabilities(a))))
        return with_helper_renewed(host.syscall(number, a, b, c, d, e, f));
    return host.syscall(number, a, b, c, d, e, f);
}
