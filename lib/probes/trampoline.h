/*
 * The code that stands in for a span. Pure. For each instruction it has a copy, and before the copy
 * of a site:
 *
 *     lea  rsp, [rsp - 128]        past the red zone
 *     push rcx
 *     mov  rcx, divisor            if its client wants that
 *     push [site's address + 1]
 *     push site's index
 *     push rdx
 *     mov  rdx, fs:[meter table]   a constant offset, which a shared library's code cannot have
 *     call [client's entry]        which pops all of it
 */
#ifndef REDSPY_PROBES_TRAMPOLINE_H
#define REDSPY_PROBES_TRAMPOLINE_H

#include "probes/site.h"
#include "probes/span.h"

enum { TRAMPOLINE_MAX_BYTES = 512 };

#define NO_SITE UINT32_MAX

/* Where one instruction went. All are offsets: in the span, and then in the trampoline. */
struct move {
    uint8_t original;
    uint16_t start, copy;
    uint32_t site; /* its index, or NO_SITE */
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
