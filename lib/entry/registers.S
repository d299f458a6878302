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
 *                       padding to a multiple of 16
 *               rsp ->  the address of the XSAVE or FXSAVE image
 */
#include <cet.h>

#include "analysis/machine_image.h"

#define GENERAL (-8 - 16 * 8)

.macro entry_point name, red_zone
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    .cfi_def_cfa_offset 8 + \red_zone
    .cfi_offset rip, -8 - \red_zone
    _CET_ENDBR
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

    SAVE_IMAGE 2f
    test $4, %al
    jz 1f
    vzeroupper                          /* compiled code expects the upper halves clear */
1:  lea GENERAL(%rbp), %rdi
    mov 8(%rbp), %rdx
    dec %rdx
    call registers_analyze
    LOAD_IMAGE

    /* rbx and r12 to r15 are as they were: compiled code keeps them. */
2:  lea GENERAL(%rbp), %rsp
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
