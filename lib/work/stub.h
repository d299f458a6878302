/* Writes the function that runs one instruction on a struct cpu. */
#ifndef REDSPY_WORK_STUB_H
#define REDSPY_WORK_STUB_H

#include "probes/decoder_full.h"
#include "work/copy.h"

/* The registers that an instruction names, but for those that make up an address. */
struct usage {
    uint32_t general, masks, written_vectors; /* a bit for each */
    uint8_t vector_bytes[VECTOR_REGISTERS];
    bool flags;
    bool is_extended; /* VEX or EVEX */
};

/* Returns its size, or 0 if the instruction would grow too long. */
size_t stub_write(uint8_t *stub, struct cpu *cpu, const struct copy *copy,
                  const ZydisDecodedInstruction *decoded, const struct usage *usage);

#endif
