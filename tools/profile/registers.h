/* Calls of redspy_analyze_regs, summed by thread and context. */
#ifndef REDSPY_PROFILE_REGISTERS_H
#define REDSPY_PROFILE_REGISTERS_H

#include "profile/record.h"

enum { GENERAL_REGISTERS = 16, X87_REGISTERS = 8, SIMD_REGISTERS = 16 };
enum { REGISTERS_IN_ALL = GENERAL_REGISTERS + X87_REGISTERS + SIMD_REGISTERS };

typedef LIST(const char *) register_names;

struct register_site {
    uint64_t thread, calls;
    const struct context *context;
    double general, x87, simd;  /* mean redundancy */
    LIST(register_names) equal; /* in every call */
};

void registers_parse(struct record record);

#endif
