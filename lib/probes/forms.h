/*
 * Zydis takes some 100 ns for an instruction, and a large program has 50 million. But nearly all
 * have one of a few thousand forms, which their first bytes tell apart, so its answers are kept.
 * Lock-free.
 */
#ifndef REDSPY_PROBES_FORMS_H
#define REDSPY_PROBES_FORMS_H

#include <stdbool.h>

#include "base/compiler.h"

/* All that decoder.c needs to know of an instruction, but for the values of its operands. */
struct form {
    uint32_t length : 4;    /* 0 if the bytes are no instruction */
    uint32_t operation : 4; /* enum operation */
    uint32_t flow : 4;      /* enum flow */
    uint32_t condition : 4;
    uint32_t displacement_at : 4, displacement_bytes : 4;
    uint32_t immediate_at : 4, immediate_bytes : 4;
    uint8_t bits;
    bool is_known : 1; /* for forms.c */
    bool movable : 1, has_memory_operand : 1;
    bool displacement_is_relative : 1, immediate_is_relative : 1;
    bool immediate_is_signed : 1, immediate_is_constant : 1;
};

typedef struct form forms_source(const uint8_t *code, size_t available);

/* False if the memory is refused. */
bool forms_start(forms_source *source);

/* What the source says, or has said of the same form. Reads at most `available` bytes. */
struct form forms_get(const uint8_t *code, size_t available);

/*
 * A part of that in one byte: reading out of step meets so many forms that they outgrow the cache.
 */
struct outline {
    uint8_t length : 4, operation : 3;
    bool is_known : 1; /* for forms.c */
};

struct outline forms_outline(const uint8_t *code, size_t available);

#endif
