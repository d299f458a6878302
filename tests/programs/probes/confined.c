/* Divides, forbids nearly every system call, and goes on dividing. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes.h"

uint64_t halve(uint64_t value);
ASSEMBLY(halve, "push %rdi; pop %rax; push $2; pop %rcx; cltd; div %ecx; ret");

int main(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    for (uint64_t i = 0; i < 100; i++)
        halve(i);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){5, steps}, 0, 0))
        return 77;
    for (uint64_t i = 0; i < 100000; i++) {
        __asm__ volatile("mfence");
        if (halve(i) != i / 2)
            return 1;
    }
    const void *volatile code = halve;
    if (memcmp(code, "\x57\x58\x6a\x02\x59\x99\xf7\xf1\xc3", 9) != 0)
        return 2;
    return write(STDOUT_FILENO, "code restored\n", 14) != 14;
}
