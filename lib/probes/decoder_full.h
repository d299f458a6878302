/* Zydis's own answers, for those who need more than struct instruction. Needs decoder_load. */
#ifndef REDSPY_PROBES_DECODER_FULL_H
#define REDSPY_PROBES_DECODER_FULL_H

#include <Zydis/Zydis.h>
#include <stdbool.h>

bool decoder_decode_full(const void *code, size_t available, ZydisDecodedInstruction *decoded,
                         ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]);

/* Its name, and that of its instruction set. */
const char *decoder_mnemonic(const ZydisDecodedInstruction *decoded);
const char *decoder_set(const ZydisDecodedInstruction *decoded);

#endif
