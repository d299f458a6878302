/* A host whose seccomp filter fails the system calls that the arguments name. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "safety.h"

/* clang-format off */
#define CALL(name) {#name, SYS_##name}
static const struct {
    const char *name;
    unsigned number;
} calls[] = {
    CALL(process_vm_writev), CALL(openat), CALL(pread64), CALL(ioctl), CALL(mincore), CALL(madvise),
    CALL(readlinkat), CALL(newfstatat), CALL(fstat), CALL(fcntl), CALL(prlimit64), CALL(getrusage),
    CALL(clone), CALL(execve), CALL(wait4), CALL(close_range), CALL(gettid), CALL(getpid),
    CALL(rt_sigprocmask), CALL(rt_sigaction), CALL(tgkill), CALL(mprotect), CALL(futex),
};
/* clang-format on */

static void forbid(unsigned number)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

static void without(void)
{
    witness("first");
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        for (char **name = arguments; *name; name++)
            if (strcmp(*name, calls[i].name) == 0 || strcmp(*name, "all") == 0)
                forbid(calls[i].number);
    filled(8 * MIB);
    munmap(mapped(MIB), MIB / 2);
    churn();
}

static void terminated_without(void)
{
    pid_t self = getpid();
    without();
    SAY("dying\n");
    kill(self, SIGTERM);
}

static void names(void)
{
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        printf("%s\n", calls[i].name);
    exit(0);
}

CASES(CASE(without), CASE(terminated_without), CASE(names))
