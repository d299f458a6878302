/*
 * stack_switch(argument, work, top) calls work(argument) on the stack that ends at `top`.
 * rbp holds the old stack pointer, so debuggers can still unwind into the caller.
 */
#include <cet.h>

    .text
    .globl stack_switch
    .hidden stack_switch
    .type stack_switch, @function
stack_switch:
    .cfi_startproc
    _CET_ENDBR
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa rsp, 8
    ret
    .cfi_endproc
    .size stack_switch, . - stack_switch

    .section .note.GNU-stack, "", @progbits
