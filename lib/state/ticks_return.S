/* Where the handler of ticks.c returns to. Unwinders know a signal's frame by these very bytes. */
#include <cet.h>
#include <sys/syscall.h>

    .text
    nop
    .globl ticks_return
    .hidden ticks_return
    .type ticks_return, @function
ticks_return:
    movq $SYS_rt_sigreturn, %rax
    syscall
    .size ticks_return, . - ticks_return

    .section .note.GNU-stack, "", @progbits
