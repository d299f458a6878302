/* A function's calls, from its instructions. Unoptimized code has no call sites in DWARF. */
#ifndef REDSPY_SYMBOLS_CALLS_H
#define REDSPY_SYMBOLS_CALLS_H

#include <Zydis/Zydis.h>

#include "symbols/lookup.h"

/* For a target with a symbol. All calls through pointers count as calls of one callee. The callee
 * is named, by its symbol in the image, only if it is imported. Zeroed if there is no call. */
struct call_place calls_place(struct lookup *lookup, const struct target *target);

/* Without room for ZYDIS_MAX_OPERAND_COUNT `operands`, only its outline is decoded. */
bool calls_decode(Elf *elf, uint64_t address, ZydisDecodedInstruction *instruction,
                  ZydisDecodedOperand *operands);

/*
 * The import that a call or a jump which ends at `end` leads to, or NULL. Gives its address, or 0.
 */
const char *calls_import(struct lookup *lookup, const ZydisDecodedInstruction *instruction,
                         uint64_t end, uint64_t *address);

/* How far the prologue at `entry` takes the stack pointer below the frame pointer. */
uint64_t calls_frame_bytes(Elf *elf, uint64_t entry);

#endif
