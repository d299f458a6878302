/*
 * An instruction, prepared for the follower. Most get a stub: code that does the same to a struct
 * cpu, with cpu->operand in place of memory. Only what cannot fault there is given one.
 */
#ifndef REDSPY_WORK_COPY_H
#define REDSPY_WORK_COPY_H

#include "probes/decoder.h"
#include "work/cpu.h"

enum action {
    ACTION_REFUSE,
    ACTION_SPIN, /* pause */
    ACTION_NOTHING,
    ACTION_RUN,
    ACTION_DIVIDE, /* run, if the quotient fits */
    ACTION_ADDRESS,
    ACTION_BRANCH,
    ACTION_JUMP,
    ACTION_CALL,
    ACTION_RETURN,
    ACTION_PUSH,
    ACTION_POP,
    ACTION_LEAVE,
    ACTION_FILL, /* stos */
    ACTION_MOVE, /* movs */
    ACTION_ZERO_UPPER,
    ACTION_SET_ROUNDING,
};

/*
 * In `reads` and `writes`, the first eight vector registers follow the general ones: their low
 * eight bytes, and then the rest of each.
 */
enum { COPY_VECTORS = 8 };
#define COPY_VECTOR_BIT(number) (1U << (GENERAL_REGISTERS + (number)))
#define COPY_LOW_VECTORS (COPY_VECTOR_BIT(COPY_VECTORS) - COPY_VECTOR_BIT(0))

struct copy {
    uintptr_t address;
    void (*stub)(void);
    uint64_t displacement; /* of its memory operand; absolute if that was relative to ip */
    uint64_t constant;     /* what is pushed, or where a direct branch goes */
    uint32_t reads, writes;
    uint32_t checked;  /* for the follower: the burst in which `code` was last compared */
    uint16_t mnemonic; /* ZydisMnemonic */
    uint8_t code[INSTRUCTION_MAX_BYTES], length;
    uint8_t action; /* enum action */
    uint8_t base, index, scale;
    uint8_t bytes;     /* of its memory operand, or else of its operation */
    uint8_t operand;   /* its first, if that is a general register; else NO_REGISTER */
    uint8_t condition; /* of a branch */
    uint8_t zeroed_vector, zeroed_from; /* VEX clears what lies above its result; 0 for nothing */
    uint8_t float_bytes;                /* if it does floating-point arithmetic */
    uint8_t owner;                      /* for the follower's caller, and 0 at first */
    bool is_permanent : 1; /* likewise: its module stays, so `code` is compared less often */
    bool loads : 1, stores : 1;
    bool masked : 1; /* it may leave some of its memory operand alone */
    bool is_thread_local : 1, repeats : 1, is_signed : 1;
    bool multiplies : 1, synchronizes : 1;
};

enum { COPY_MAX_STUB_BYTES = 384 };

/*
 * Fills in all but `address` and `code`, of which `available` bytes are valid. Unless `stub` is
 * NULL, writes one there, within 2 GiB of `cpu`, and returns its size. Needs decoder_load.
 */
size_t copy_prepare(struct copy *copy, size_t available, uint8_t *stub, struct cpu *cpu);

#endif
