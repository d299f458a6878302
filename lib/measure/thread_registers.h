/* Where a thread stands, so that its stack can be read. */
#ifndef REDSPY_MEASURE_THREAD_REGISTERS_H
#define REDSPY_MEASURE_THREAD_REGISTERS_H

#include <stdint.h>

/* As DWARF numbers them. */
enum { REGISTER_BX = 3, REGISTER_BP = 6, REGISTER_SP = 7, REGISTER_PC = 16, REGISTERS };

struct thread_registers {
    uint64_t values[REGISTERS];
    uint32_t known;           /* a bit for each */
    uintptr_t thread_pointer; /* or 0 */
};

#endif
