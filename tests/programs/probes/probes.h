/* Building blocks for programs whose probed instructions are known by construction. */
#ifndef REDSPY_TESTS_PROBES_H
#define REDSPY_TESTS_PROBES_H

#include <stdint.h>

#define NOINLINE __attribute__((noinline))

/* A function in assembly, with an entry in the unwind tables. */
#define ASSEMBLY(name, body)                                                                       \
    __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n"       \
            ".cfi_startproc\n" body "\n.cfi_endproc\n.size " #name ", . - " #name "\n.popsection")

/* Exactly one div, whatever the compiler knows of the operands. */
static inline __attribute__((always_inline)) uint64_t divide(uint64_t dividend, uint64_t divisor)
{
    uint64_t remainder = 0;
    __asm__ volatile("divq %2" : "+a"(dividend), "+d"(remainder) : "r"(divisor) : "cc");
    return dividend;
}

#endif
