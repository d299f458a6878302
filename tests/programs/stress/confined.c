/*
 * confined MODE: analyses an array, confines itself, and then works on.
 *   kill, trap   only the calls that it needs are allowed; it then runs itself again, as "inner"
 *   lenient      only ptrace, and a program of another architecture, are killed
 *   strict       seccomp's strict mode
 */
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <redspy.h>

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)
#define IF_CALL(name, verdict)                                                                     \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), RETURN(verdict)
#define ALLOW(name) IF_CALL(name, SECCOMP_RET_ALLOW)
#define FILTER(steps) (&(struct sock_fprog){sizeof(steps) / sizeof *(steps), steps})

static int table[100];
static void *volatile kept;

static void confine(const char *mode)
{
    unsigned punishment = strcmp(mode, "trap") == 0 ? SECCOMP_RET_TRAP : SECCOMP_RET_KILL_PROCESS;
    struct sock_filter few[] = {
        LOAD(nr),          ALLOW(read),       ALLOW(write),           ALLOW(mmap),
        ALLOW(munmap),     ALLOW(brk),        ALLOW(close),           ALLOW(execve),
        ALLOW(openat),     ALLOW(newfstatat), ALLOW(pread64),         ALLOW(access),
        ALLOW(mprotect),   ALLOW(arch_prctl), ALLOW(set_tid_address), ALLOW(set_robust_list),
        ALLOW(rseq),       ALLOW(prlimit64),  ALLOW(getrandom),       ALLOW(fstat),
        ALLOW(exit_group), RETURN(punishment)};
    struct sock_filter most[] = {LOAD(arch),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
                                 RETURN(punishment),
                                 LOAD(nr),
                                 IF_CALL(ptrace, punishment),
                                 RETURN(SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL); /* as libseccomp tries */
    if (strcmp(mode, "strict") == 0 ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0)
        : strcmp(mode, "trap") == 0
            ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, FILTER(few), 0, 0)
            : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0,
                      strcmp(mode, "lenient") == 0 ? FILTER(most) : FILTER(few)))
        exit(77);
}

static void work(size_t bytes)
{
    free(kept);
    kept = memset(malloc(bytes), 1, bytes);
    REDSPY_ARRAY(table);
    REDSPY_REGS();
    if (write(STDOUT_FILENO, "worked\n", 7) != 7)
        abort();
}

int main(int count, char **arguments)
{
    const char *mode = arguments[count - 1];
    work(20000);
    if (strcmp(mode, "inner") == 0)
        return 5;
    confine(mode);
    if (strcmp(mode, "strict") == 0) {
        work(10000);
        syscall(SYS_exit, 5);
    }
    work(5000000);
    munmap(mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
    execl(arguments[0], arguments[0], "inner", NULL);
    return 1;
}
