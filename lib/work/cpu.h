/* The registers of the thread that is being followed: a copy, which is never given back. */
#ifndef REDSPY_WORK_CPU_H
#define REDSPY_WORK_CPU_H

#include <stdbool.h>
#include <ucontext.h>

#include "probes/decoder.h"

enum { NO_REGISTER = GENERAL_REGISTERS };
enum { VECTOR_BYTES = 64, VECTOR_REGISTERS = 32, MASK_REGISTERS = 8 };

struct cpu {
    _Alignas(VECTOR_BYTES) uint8_t vectors[VECTOR_REGISTERS][VECTOR_BYTES];
    uint8_t operand[VECTOR_BYTES];           /* what a copy has in place of memory */
    uint64_t general[GENERAL_REGISTERS + 1]; /* NO_REGISTER holds 0 */
    uint64_t masks[MASK_REGISTERS];
    uint64_t kept[GENERAL_REGISTERS]; /* a copy's caller's */
    uintptr_t ip;
    uint8_t overflow, flags; /* as seto and lahf leave them in ax */
};

/*
 * Takes the registers of an interrupted thread, and its rounding mode, with every floating-point
 * trap masked. False if it is in a state that cannot be followed.
 */
bool cpu_load(struct cpu *cpu, const ucontext_t *context);

void cpu_set_rounding(uint32_t mxcsr);

/* For a condition as in the opcode of a branch. */
bool cpu_meets(const struct cpu *cpu, unsigned condition);

/* Whether this processor runs the instructions of a set, by Zydis's name, and we know it well. */
bool cpu_runs(const char *set);

#endif
