/*
 * What probes need to know about an x86-64 instruction. This is the only caller of Zydis, which is
 * loaded on demand and kept out of the host's symbol scope. After decoder_load, nothing here locks
 * or allocates.
 */
#ifndef REDSPY_PROBES_DECODER_H
#define REDSPY_PROBES_DECODER_H

#include "probes/forms.h"

enum { INSTRUCTION_MAX_BYTES = 15 };

/* As instructions number them. */
enum general_register { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, GENERAL_REGISTERS = 16 };
enum { TRAP_FLAG = 0x100 };

enum flow {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_BRANCH, /* to `target`, or on */
    FLOW_JUMP,   /* to `target` */
    FLOW_INDIRECT_JUMP,
    FLOW_LEAVE, /* ret, ud2, hlt */
};

enum operation {
    OPERATION_OTHER,
    OPERATION_PADDING,
    OPERATION_ADDRESS, /* lea, or a constant that may be an address: it reads nothing at `target` */
    OPERATION_DIV,     /* the first of the rare ones, which may be searched for */
    OPERATION_IDIV,
    OPERATION_MFENCE,
    OPERATION_LOCKED_NOP, /* lock or/add of 0 on the stack */
    OPERATION_SYSTEM_CALL,
};

#define OPERATION_BIT(operation) (1U << (operation))

struct instruction {
    uintptr_t address;
    uintptr_t target;  /* of a direct branch, or what an operand may point at; else 0 */
    uint64_t constant; /* the immediate of a mov or push; else 0 */
    enum flow flow;
    enum operation operation;
    uint8_t length;
    uint8_t bits;         /* the operand width */
    uint8_t displacement; /* where its RIP-relative displacement lies, or 0 */
    uint8_t condition;    /* of a movable FLOW_BRANCH, as in its opcode */
    bool movable;         /* a copy elsewhere does the same, once displacements are adjusted */
    bool has_memory_operand;
};

/* How an instruction bears on memory order. The stack accesses of push, pop, call and ret don't. */
enum effect {
    EFFECT_LOAD = 1,
    EFFECT_STORE = 2,
    EFFECT_BARRIER = 4, /* then neither of the above is set */
    EFFECT_WEAK = 8,    /* a non-temporal access or a cache flush */
    EFFECT_OPAQUE = 16, /* enters the kernel, reads a clock or shows the trap flag */
};

/* Uses the loader. Returns NULL, or why Zydis cannot be used. */
const char *decoder_load(void);

/* These read at most `available` bytes. */
bool decoder_decode(uintptr_t address, size_t available, struct instruction *instruction);
unsigned decoder_effects(const void *code, size_t available);
struct form decoder_form(const uint8_t *code, size_t available); /* the source of forms.h */

/*
 * Writes an instruction that puts a division's divisor into rcx, zero-extended, and returns its
 * length, or 0. It is to run at `address` with rsp lowered by `depth`.
 */
size_t decoder_encode_divisor_load(const struct instruction *division, uintptr_t address, int depth,
                                   uint8_t code[INSTRUCTION_MAX_BYTES]);

#endif
