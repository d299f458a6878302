/*
 * redspy_analyze_regs and redspy_macro_regs: they save every register, call registers_analyze and
 * restore every register. The macro's caller has moved rsp down over its red zone without telling
 * its unwind table, so the entry point's table says so in its place.
 *
 *      caller's rsp ->
 *                       128 bytes of red zone (the macro only)
 *                       return address
 *               rbp ->  caller's rbp
 *                       flags
 *                       r15 ... r8, rdi, rsi, rbp, rsp, rbx, rdx, rcx
 *     rbp + GENERAL ->  rax
 *                       padding to a multiple of 64
 *               rsp ->  the XSAVE or FXSAVE image
 */
#include "values/registers.h"

#define GENERAL (-8 - 16 * 8)
#define LAYOUT(member) machine_register_layout + REGISTER_LAYOUT_##member(%rip)

.macro entry_point name, red_zone
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    .cfi_def_cfa_offset 8 + \red_zone
    .cfi_offset rip, -8 - \red_zone
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_offset rbp, -16 - \red_zone
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    pushfq
    .irp register, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi
    push %\register
    .endr
    push (%rbp)
    lea 16 + \red_zone(%rbp), %rsi
    .irp register, rsi, rbx, rdx, rcx, rax
    push %\register
    .endr

    cmpq $0, LAYOUT(BYTES)
    je 4f                               /* the library has not started */
    sub LAYOUT(BYTES), %rsp
    and $-64, %rsp
    mov LAYOUT(MASK), %eax
    xor %edx, %edx
    test %eax, %eax
    jz 1f
    /* XRSTOR faults on stray bits in the header, and XSAVE does not clear them. */
    .irp offset, 0, 8, 16, 24, 32, 40, 48, 56
    mov %rdx, FXSAVE_BYTES + \offset(%rsp)
    .endr
    xsave64 (%rsp)
    test $4, %al
    jz 2f
    vzeroupper                          /* compiled code expects the upper halves clear */
    jmp 2f
1:  fxsave64 (%rsp)

2:  cld
    lea GENERAL(%rbp), %rdi
    mov %rsp, %rsi
    mov 8(%rbp), %rdx
    dec %rdx
    call registers_analyze

    mov LAYOUT(MASK), %eax
    xor %edx, %edx
    test %eax, %eax
    jz 3f
    xrstor64 (%rsp)
    jmp 4f
3:  fxrstor64 (%rsp)

    /* rbx and r12 to r15 are as they were: compiled code keeps them. */
4:  lea GENERAL(%rbp), %rsp
    .irp register, rax, rcx, rdx
    pop %\register
    .endr
    add $3 * 8, %rsp
    .irp register, rsi, rdi, r8, r9, r10, r11
    pop %\register
    .endr
    add $4 * 8, %rsp
    popfq
    pop %rbp
    .cfi_def_cfa rsp, 8 + \red_zone
    .cfi_restore rbp
    ret
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    entry_point redspy_macro_regs, 128
    entry_point redspy_analyze_regs, 0

    /* The name that programs written for CCTLib's Pin client call. */
    .globl Analyze_regs
    .set Analyze_regs, redspy_analyze_regs

    .section .note.GNU-stack, "", @progbits
