/* Finds equal registers in a saved processor state. */
#ifndef REDSPY_VALUES_REGISTERS_H
#define REDSPY_VALUES_REGISTERS_H

/* Offsets into struct register_layout, for assembly. */
#define REGISTER_LAYOUT_MASK 0

#define FXSAVE_BYTES 512
#define XSAVE_HEADER_BYTES 64

#ifndef __ASSEMBLER__

#include <stddef.h>
#include <stdint.h>

/* How to save every register that compiled code may change. */
struct register_layout {
    uint64_t mask;             /* the components for XSAVE; 0 where there is only FXSAVE */
    uint64_t bytes;            /* of the image, a multiple of 64 */
    uint64_t ymm_upper_offset; /* 0 without AVX */
};

_Static_assert(offsetof(struct register_layout, mask) == REGISTER_LAYOUT_MASK, "see above");

enum register_class { REGISTERS_GENERAL, REGISTERS_X87, REGISTERS_SIMD, REGISTER_CLASSES };
enum { REGISTERS_PER_CLASS = 16, X87_REGISTERS = 8, XSAVE_COMPONENTS = 20 };

/* For each register, the lowest-numbered one of its class that holds the same value. */
struct register_partition {
    uint8_t leader[REGISTER_CLASSES][REGISTERS_PER_CLASS];
};

/* CPUID leaf 0xD's answer for one component of the XSAVE image. */
struct xsave_component {
    uint32_t bytes, offset;
};

/* `enabled` is XCR0, or 0 where XSAVE is not available. */
struct register_layout registers_plan_layout(uint64_t enabled,
                                             const struct xsave_component *components);

static inline unsigned registers_in_class(enum register_class class)
{
    return class == REGISTERS_X87 ? X87_REGISTERS : REGISTERS_PER_CLASS;
}

/*
 * `general` is in encoding order: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 to r15. Components in
 * their initial state, and x87 registers tagged empty, read as zero.
 */
void registers_compare(const uint64_t *general, const uint8_t *image,
                       const struct register_layout *layout, struct register_partition *partition);

/* The number of registers in a class less the number of distinct values. */
unsigned registers_count_repeats(const struct register_partition *partition,
                                 enum register_class class);

/* Keeps together only the registers that are together in `other` too. */
void registers_refine(struct register_partition *partition, const struct register_partition *other);

#endif

#endif
