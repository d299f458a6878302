/*
 * The code that stands in for a span. Pure. For each instruction it has a copy, and before the copy
 * of a site a probe. A call would cost as much as a division, so those are counted on the spot, and
 * the rest of their probe lies aside, after the jump back.
 *
 *     a division                    any other site
 *
 *     lea  rsp, [rsp - 128]         the same: past the red zone
 *     push rcx; push rdx; push rax  the same
 *     mov  rcx, divisor
 *     mov  rax, fs:[meter table]    mov rdx, fs:[meter table]: a shared library's code cannot
 *     count it, or go aside         push [site's address + 1]
 *     pop  rax; pop rdx; pop rcx    push site's index
 *     lea  rsp, [rsp + 128]         call [client's entry], which pops all of it
 *
 *     aside: the same two pushes and call, and a jump to the copy
 */
#ifndef REDSPY_PROBES_TRAMPOLINE_H
#define REDSPY_PROBES_TRAMPOLINE_H

#include "probes/site.h"
#include "probes/span.h"

enum { TRAMPOLINE_MAX_BYTES = 1024 };

#define NO_SITE UINT32_MAX

/* Where one instruction went. All are offsets: in the span, and then in the trampoline. */
struct move {
    uint8_t original;
    uint16_t start, copy;
    uint16_t aside; /* or 0 */
    uint32_t site;  /* its index, or NO_SITE */
};

struct trampoline {
    uintptr_t address;
    uint16_t bytes;
    uint8_t count;
    struct move moves[SPAN_MAX_INSTRUCTIONS + 1]; /* moves[count] is the jump back */
};

struct moved_instruction {
    struct instruction instruction;
    struct site *site; /* or NULL */
};

/* Writes code that is to run at `address`. False if something would be out of its reach. */
bool trampoline_build(struct trampoline *trampoline, uintptr_t address,
                      const struct moved_instruction *moved, size_t count,
                      uint8_t code[TRAMPOLINE_MAX_BYTES]);

/* What has happened so far of an instruction's way through the trampoline. */
struct progress {
    const struct move *move;
    unsigned depth;   /* how far rsp is below the host's; hit.S shows what lies there */
    uintptr_t resume; /* where to go on once the registers are the host's again */
};

struct progress trampoline_progress(const struct trampoline *trampoline, uintptr_t address);

#endif
