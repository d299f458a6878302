/*
 * What a trampoline calls before it runs a site's instruction. On entry:
 *
 *     rsp + 176   the host's rsp
 *     rsp +  48   its red zone
 *     rsp +  40   its rcx; for a division, rcx now holds the divisor
 *     rsp +  32   its rdx
 *     rsp +  24   its rax
 *     rsp +  16   the site's address plus one
 *     rsp +   8   the site's index
 *     rsp         the return address, in the trampoline
 *
 * Each routine restores those three and pops all that. The unwind rules skip the trampoline, which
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
    .cfi_offset %rip, -HIT_RED_ZONE - 32
    .cfi_offset %rcx, -HIT_RED_ZONE - 8
    .cfi_offset %rdx, -HIT_RED_ZONE - 16
    .cfi_offset %rax, -HIT_RED_ZONE - 24
    endbr64
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

    .text

/* The flags go through ax, as popf takes twenty cycles. */
.macro RESTORE_FLAGS
    add $0x7f, %al
    sahf
.endm

/* rdx holds this thread's meter_table. */
BEGIN hit_count
    lahf
    seto %al
    mov 8(%rsp), %rcx
    cmp TABLE_CAPACITY(%rdx), %rcx
    jae 1f
    mov TABLE_METERS(%rdx, %rcx, 8), %rcx
    mov METER_EXECUTIONS(%rcx), %rdx
    cmp METER_NEXT_SAMPLE(%rcx), %rdx
    jae 1f
    incq METER_EXECUTIONS(%rcx)
    RESTORE_FLAGS
    mov HIT_PUSHED - 16(%rsp), %rax
    mov HIT_PUSHED - 8(%rsp), %rdx
    mov HIT_PUSHED(%rsp), %rcx
    ret $POPPED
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
    mov HIT_RAX(%rsp), %rax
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
