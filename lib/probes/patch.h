/* A span that has a trampoline, and the changing of live code. */
#ifndef REDSPY_PROBES_PATCH_H
#define REDSPY_PROBES_PATCH_H

#include "probes/trampoline.h"

struct patch {
    uintptr_t address;
    const Elf64_Phdr *segment;
    struct trampoline trampoline;
    bool jumps, may_trap;
    uint8_t original[SPAN_MAX_BYTES], code[SPAN_MAX_BYTES];
};

static inline size_t patch_bytes(const struct patch *patch)
{
    return patch->trampoline.moves[patch->trampoline.count].original;
}

/*
 * Writes patches, in order of address, over code that other threads may be `running`. Traps must
 * already find them. Returns 0, or a negative errno value with no code changed. In a session.
 */
int patch_apply(const struct patch *patches, size_t count, bool running);

/* Puts the original code back in the same way. Trampolines must stay. In a session. */
void patch_undo(const struct patch *patches, size_t count);

#endif
