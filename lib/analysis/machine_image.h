/*
 * Saving and restoring the x87 and vector registers, as machine_register_layout says. An image can
 * take kilobytes, so it lies in a pool of ours and not on the host's stack.
 */
#ifndef REDSPY_ANALYSIS_MACHINE_IMAGE_H
#define REDSPY_ANALYSIS_MACHINE_IMAGE_H

#include "values/registers.h"

/* Before each image lies a head of this size, whose first byte says that the image is in use. */
#define IMAGE_HEAD_BYTES 64

#ifndef __ASSEMBLER__

#include <stdbool.h>

/*
 * An image for the caller alone, or NULL before start-up, once recording has stopped and without
 * memory. Lock-free, and changes only general registers.
 */
uint8_t *machine_image_take(void);

/* Whether a caller has gone without for want of memory. */
bool machine_image_was_refused(void);

#else

/* clang-format off */
#define LAYOUT_MASK machine_register_layout + REGISTER_LAYOUT_MASK(%rip)

/*
 * Saves to an image, or jumps to `otherwise`. Leaves the image's address in rsi and on top of an
 * aligned stack, and the layout's mask in eax. Changes the general registers that a call may.
 */
.macro SAVE_IMAGE otherwise
    cld
    and $-16, %rsp
    call machine_image_take
    test %rax, %rax
    jz \otherwise
    push %rax
    push %rax
    mov %rax, %rsi
    mov LAYOUT_MASK, %eax
    xor %edx, %edx
    test %eax, %eax
    jz .Lfxsave\@
    xsave64 (%rsi)
    jmp .Lsaved\@
.Lfxsave\@:
    fxsave64 (%rsi)
.Lsaved\@:
.endm

/* Loads that image and gives it back. Leaves rsp for the caller to raise. */
.macro LOAD_IMAGE
    mov (%rsp), %rsi
    mov LAYOUT_MASK, %eax
    xor %edx, %edx
    test %eax, %eax
    jz .Lfxrstor\@
    xrstor64 (%rsi)
    jmp .Lloaded\@
.Lfxrstor\@:
    fxrstor64 (%rsi)
.Lloaded\@:
    movb $0, -IMAGE_HEAD_BYTES(%rsi)
.endm
/* clang-format on */

#endif

#endif
