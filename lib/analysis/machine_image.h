/*
 * For assembly: saving and restoring the x87 and vector registers, as machine_register_layout says.
 * Both macros change rax, rdx and the flags.
 */
#ifndef REDSPY_ANALYSIS_MACHINE_IMAGE_H
#define REDSPY_ANALYSIS_MACHINE_IMAGE_H

#include "values/registers.h"

/* clang-format off */
#define LAYOUT(member) machine_register_layout + REGISTER_LAYOUT_##member(%rip)

/* Lowers rsp to a new image, and leaves the layout's mask in eax. */
.macro PUSH_IMAGE
    sub LAYOUT(BYTES), %rsp
    and $-64, %rsp
    mov LAYOUT(MASK), %eax
    xor %edx, %edx
    test %eax, %eax
    jz .Lfxsave\@
    /* XRSTOR faults on stray bits in the header, and XSAVE does not clear them. */
    .irp offset, 0, 8, 16, 24, 32, 40, 48, 56
    mov %rdx, FXSAVE_BYTES + \offset(%rsp)
    .endr
    xsave64 (%rsp)
    jmp .Lsaved\@
.Lfxsave\@:
    fxsave64 (%rsp)
.Lsaved\@:
.endm

/* Loads the image at rsp, and leaves rsp for the caller to raise. */
.macro LOAD_IMAGE
    mov LAYOUT(MASK), %eax
    xor %edx, %edx
    test %eax, %eax
    jz .Lfxrstor\@
    xrstor64 (%rsp)
    jmp .Lloaded\@
.Lfxrstor\@:
    fxrstor64 (%rsp)
.Lloaded\@:
.endm
/* clang-format on */

#endif
