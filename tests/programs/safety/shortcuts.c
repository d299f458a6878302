/* Hosts for which the scan's quick ways to list and copy pages are not safe. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#include "safety.h"

enum { GUARDED_BYTES = 16 * MIB, STACK_BYTES = 65536 };

static int protect_over_and_over(void *block)
{
    for (long round = 0; !__atomic_load_n((char *)block - 1, __ATOMIC_RELAXED); round++)
        syscall(SYS_mprotect, block, GUARDED_BYTES, round % 2 ? PROT_NONE : PROT_READ);
    return 0;
}

/* The argument says whether what shares the heap is a thread. libc knows of neither. */
static void cloned(void)
{
    static _Alignas(16) char stack[STACK_BYTES];
    char *block = aligned_alloc(PAGE, PAGE + GUARDED_BYTES);
    CHECK(block);
    memset(block, 0, PAGE + GUARDED_BYTES);
    int flags = strcmp(arguments[0], "thread") ? SIGCHLD : CLONE_SIGHAND | CLONE_THREAD;
    CHECK(clone(protect_over_and_over, stack + sizeof stack, CLONE_VM | flags, block + PAGE) > 0);
    for (int round = 0; round < 30; round++)
        snapshot();
    __atomic_store_n(block + PAGE - 1, 1, __ATOMIC_RELAXED);
    wait(NULL);
}

/* Runs the other arguments under a filter that kills for the ioctls that are not the first. */
static void filtered(void)
{
    unsigned verdict = strcmp(arguments[0], "any") ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ALLOW;
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, TCGETS, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, verdict),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    CHECK(execvp(arguments[1], arguments + 1) == 0);
}

/* In a forked child, which keeps no file of /proc open. */
static void many_mappings(void)
{
    if (fork()) {
        wait(NULL);
        return;
    }
    char *pages = mapped(2000 * PAGE);
    for (size_t page = 0; page < 2000; page += 2)
        CHECK(mprotect(pages + page * PAGE, PAGE, PROT_READ) == 0);
    free(filled(64 * MIB));
    _exit(0);
}

CASES(CASE(cloned), CASE(filtered), CASE(many_mappings))
