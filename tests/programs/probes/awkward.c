/* Code that a patcher could break. */
#include <stdio.h>

#include "probes.h"

/* Bytes that decode as divisions, in and between functions. */
const uint8_t *table_in_function(void), *table_jumped_over(void);
extern const uint8_t table_outside[];
ASSEMBLY(table_in_function, "lea 1f(%rip), %rax; ret; 1: .byte 0xf7, 0xf1, 0xf7, 0xf1, 0x90, 0xc3");
ASSEMBLY(table_jumped_over,
         "jmp 2f; 1: .byte 0xf7, 0xf1, 0x0f, 0xae, 0xf0, 0x90; 2: lea 1b(%rip), %rax; ret");
__asm__(".pushsection .text\ntable_outside: .byte 0xf7, 0xf1, 0xf7, 0xf1, 0x90, 0xc3\n.popsection");

/* The bytes of a division inside another instruction. */
uint64_t constant(void);
ASSEMBLY(constant, "movabs $0xf1f7f1f7f1f7f1f7, %rax; ret");

/* A branch target on each side and the function's end right after: no jump fits. */
uint64_t cramped(uint64_t dividend, uint64_t divisor);
ASSEMBLY(cramped,
         "mov %edi, %eax; xor %edx, %edx; test %eax, %eax; jz 2f; jmp 1f; 1: div %esi; 2: ret");

/* Returns the flags as the fence leaves them. */
uint64_t flags_after_fence(uint64_t flags);
ASSEMBLY(flags_after_fence, "push %rdi; popf; mfence; nop; nop; pushf; pop %rax; cld; ret");

/* Returns 0 if a division, with the direction flag set, keeps every register that it should. */
uint64_t changed_registers(void);
ASSEMBLY(
    changed_registers,
    ".irp r, rcx, rsi, rdi, r8, r9, r10, r11; mov $5, %\\r; .endr;"
    ".irp x, 0, 1, 2, 3, 7, 8, 15; movq %rcx, %xmm\\x; .endr; fld1;"
    "std; mov $3, %eax; xor %edx, %edx; div %rdi; pushf; cld; pop %rdx; not %edx; and $0x400, %edx;"
    ".irp r, rcx, rsi, rdi, r8, r9, r10, r11; xor $5, %\\r; or %\\r, %rax; .endr;"
    ".irp x, 0, 1, 2, 3, 7, 8, 15; movq %xmm\\x, %rcx; xor $5, %rcx; or %rcx, %rax; .endr;"
    "fistpq -8(%rsp); decq -8(%rsp); or -8(%rsp), %rax; or %rdx, %rax; ret");

static void show(const uint8_t *table)
{
    for (int i = 0; i < 6; i++)
        printf("%02x%c", table[i], i == 5 ? '\n' : ' ');
}

int main(void)
{
    show(table_in_function());
    show(table_jumped_over());
    show(table_outside);
    uint64_t sum = 0, changed = 0;
    for (uint64_t i = 1; i <= 30000; i++)
        sum += cramped(i, 3);
    for (uint64_t flags = 0; flags < 0x1000; flags++)
        changed |= (flags_after_fence(flags & 0xcd5) ^ (flags & 0xcd5)) & 0xdd5;
    for (int i = 0; i < 1000; i++)
        changed |= changed_registers();
    printf("%lx %lu changed %lx\n", constant(), sum, changed);
}
