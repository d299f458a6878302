/*
 * What a trampoline calls before it runs a site's instruction. On entry:
 *
 *     rsp + 168   the host's rsp
 *     rsp +  40   its red zone
 *     rsp +  32   its rcx; for a division, rcx now holds the divisor
 *     rsp +  24   the site's address plus one
 *     rsp +  16   the site's index
 *     rsp +   8   the host's rdx; rdx now holds this thread's meter_table
 *     rsp         the return address, in the trampoline
 *
 * Each routine restores rcx and rdx and pops all that. The unwind rules skip the trampoline, which
 * has none: to an unwinder, the site made the call.
 */
#include <cet.h>

#include "analysis/machine_image.h"
#include "probes/hit.h"

#define POPPED (HIT_PUSHED + HIT_RED_ZONE)

.macro BEGIN name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 6
\name:
    .cfi_startproc
    .cfi_def_cfa_offset POPPED + 8
    .cfi_offset %rip, -HIT_RED_ZONE - 16
    .cfi_offset %rcx, -HIT_RED_ZONE - 8
    endbr64
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro SAVE register
    push \register
    .cfi_adjust_cfa_offset 8
.endm

.macro RESTORE register
    pop \register
    .cfi_adjust_cfa_offset -8
.endm

.macro RETURN
    mov 8(%rsp), %rdx
    mov HIT_PUSHED(%rsp), %rcx
    ret $POPPED
.endm

/* With rax saved: this thread's meter for the site, unless there is none or C is due. */
.macro FIND_METER meter, otherwise
    mov 24(%rsp), \meter
    cmp TABLE_CAPACITY(%rdx), \meter
    jae \otherwise
    mov TABLE_METERS(%rdx, \meter, 8), \meter
    test \meter, \meter
    jz \otherwise
    mov METER_EXECUTIONS(\meter), %rdx
    cmp METER_NEXT_SAMPLE(\meter), %rdx
    jae \otherwise
.endm

    .text

/*
 * A division leaves the arithmetic flags undefined, so they are free. Each count changes in one
 * instruction, since a signal handler may run the same site.
 */
BEGIN hit_count_division
    SAVE %rax
    FIND_METER %rax, 3f
    mov METER_DIVISORS + DIVISORS_MULTIPLIER(%rax), %rdx
    imul %rcx, %rdx
    shr $64 - DIVISOR_SLOT_BITS, %rdx
    add %edx, %edx
    cmp METER_DIVISORS + DIVISORS_SLOTS(%rax, %rdx, 8), %rcx
    jne 2f
    incq METER_DIVISORS + DIVISORS_SLOTS + 8(%rax, %rdx, 8)
1:  incq METER_EXECUTIONS(%rax)
    lea -1(%rcx), %rdx /* as divisors_is_power_of_two */
    xor %rdx, %rcx
    and METER_MAGNITUDE_MASK(%rax), %rcx
    cmp %rcx, %rdx
    adcq $0, METER_POWERS_OF_TWO(%rax)
    .cfi_remember_state
    RESTORE %rax
    RETURN
    .cfi_restore_state
2:  cmpb $0, METER_DIVISORS + DIVISORS_FULL(%rax)
    jne 1b
3:  RESTORE %rax
    jmp hit_call_client
END hit_count_division

/* The flags go through ax, as popf takes twenty cycles. */
.macro RESTORE_FLAGS
    add $0x7f, %al
    sahf
    RESTORE %rax
.endm

BEGIN hit_count
    SAVE %rax
    lahf
    seto %al
    FIND_METER %rcx, 1f
    incq METER_EXECUTIONS(%rcx)
    .cfi_remember_state
    RESTORE_FLAGS
    RETURN
    .cfi_restore_state
1:  RESTORE_FLAGS
    jmp hit_call_client
END hit_count

/* Applies an instruction or macro to each register but rcx and rsp, and its place in struct hit. */
.macro EACH_GENERAL action
    .set place, 0
    .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    .if place != 8 && place != 32
    \action %\name, place
    .endif
    .set place, place + 8
    .endr
.endm

.macro STORE register, place
    mov \register, \place(%rsp)
.endm

.macro LOAD register, place
    mov \place(%rsp), \register
.endm

/* Builds a struct hit, with an image of the vector registers. */
BEGIN hit_call_client
    pushfq
    .cfi_adjust_cfa_offset 8
    sub $HIT_FLAGS, %rsp
    .cfi_adjust_cfa_offset HIT_FLAGS
    mov HIT_RDX(%rsp), %rdx
    EACH_GENERAL STORE
    .cfi_rel_offset %rbx, 24
    mov %rcx, HIT_OPERAND(%rsp)
    mov HIT_RCX(%rsp), %rax
    mov %rax, 8(%rsp)
    lea HIT_BYTES + HIT_RED_ZONE(%rsp), %rax
    mov %rax, 32(%rsp)
    mov %rsp, %rbx
    .cfi_def_cfa_register %rbx
    SAVE_IMAGE 1f
    mov %rsi, HIT_IMAGE(%rbx)
    mov %rbx, %rdi
    call hit_dispatch
    LOAD_IMAGE
1:  mov %rbx, %rsp
    .cfi_def_cfa_register %rsp
    EACH_GENERAL LOAD
    .cfi_restore %rbx
    mov HIT_RCX(%rsp), %rcx
    add $HIT_FLAGS, %rsp
    .cfi_adjust_cfa_offset -HIT_FLAGS
    popfq /* a trap flag that is set here first strikes after the return */
    .cfi_adjust_cfa_offset -8
    ret $POPPED
END hit_call_client

    .section .note.GNU-stack, "", @progbits
