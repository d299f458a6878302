/* Each passes its own number to wrappers_call, after a signal handler's three arguments. */
#include <cet.h>

#include "state/wrappers.h"

    .text
    .globl wrapper_thunks
    .hidden wrapper_thunks
    .type wrapper_thunks, @function
    .balign WRAPPER_THUNK_BYTES
wrapper_thunks:
    .cfi_startproc
    .set thunk, 0
    .rept WRAPPER_THUNKS
    endbr64
    mov $thunk, %ecx
    jmp wrappers_call
    .balign WRAPPER_THUNK_BYTES
    .set thunk, thunk + 1
    .endr
    .cfi_endproc
    .size wrapper_thunks, . - wrapper_thunks

    .section .note.GNU-stack, "", @progbits
