/* Has 36 MiB of code, changes a byte of it before redspy starts, and tells how much is resident. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "probes.h"

int changed(void);
uint64_t halve(uint64_t value);
ASSEMBLY(before, ".fill 4 << 20, 1, 0x90; ret");
ASSEMBLY(changed, "mov $1, %eax; ret");
ASSEMBLY(halve, "mov %rdi, %rax; mov $2, %ecx; xor %edx, %edx; div %rcx; mov %rax, %rdx; ret");
__asm__(".rept 128; .cfi_startproc; .fill 1 << 18, 1, 0x90; ret; .cfi_endproc; .endr");

/* The loader calls this while it relocates the program. It cannot use libc yet. */
static int (*resolve(void))(void)
{
    long result = 10; /* mprotect */
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"((uintptr_t)changed & -4096UL), "S"(8192),
                       "d"(PROT_READ | PROT_WRITE | PROT_EXEC)
                     : "rcx", "r11", "memory");
    ((volatile uint8_t *)changed)[1] = 7;
    return changed;
}
int resolved(void) __attribute__((ifunc("resolve")));
int (*volatile early)(void) = resolved;

int main(void)
{
    char line[256];
    printf("%d %lu\n", early(), halve(84));
    for (FILE *status = fopen("/proc/self/status", "r"); fgets(line, sizeof line, status);)
        if (!strncmp(line, "RssFile", 7))
            fputs(line, stderr);
}
