/*
 * A stub loads the registers that its instruction names, runs it, and stores them:
 *
 *     keep the caller's registers; load flags, general, mask and vector registers
 *     the instruction, with its memory operand turned into cpu->operand
 *     store those; restore the caller's; ret
 *
 * Everything is addressed relative to ip, so any register may be the instruction's, rsp too. No
 * signal may arrive meanwhile.
 */
#include "work/stub.h"

#include <string.h>

enum { CALLEE_SAVED = 1 << RBX | 1 << RSP | 1 << RBP | 0xf000, RELATIVE_TO_IP = 5 };

static uint8_t *put(uint8_t *at, const void *bytes, size_t count)
{
    return (uint8_t *)memcpy(at, bytes, count) + count;
}

#define PUT(at, ...) put(at, (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__})

/* A ModRM byte and its displacement, in an instruction that has `rest` bytes more. */
static uint8_t *put_operand(uint8_t *at, unsigned number, const void *target, size_t rest)
{
    *at++ = (uint8_t)((number & 7) << 3 | RELATIVE_TO_IP);
    int32_t distance = (int32_t)((uintptr_t)target - ((uintptr_t)at + sizeof distance + rest));
    return put(at, &distance, sizeof distance);
}

static uint8_t *move_general(uint8_t *at, uint32_t set, const uint64_t *words, bool stores)
{
    for (; set; set &= set - 1) {
        unsigned number = (unsigned)__builtin_ctz(set);
        at = PUT(at, number & 8 ? 0x4c : 0x48, stores ? 0x89 : 0x8b);
        at = put_operand(at, number, &words[number], 0);
    }
    return at;
}

/* movups, in the narrowest encoding that does not mix SSE with AVX. */
static uint8_t *move_vector(uint8_t *at, unsigned number, const struct usage *usage)
{
    unsigned length = usage->vector_bytes[number] / 32U, low = number & 8 ? 0 : 0x80;
    if (!usage->is_extended)
        return PUT(at, low ? 0x40 : 0x44, 0x0f);
    if (number < 16 && length < 2)
        return PUT(at, 0xc5, (uint8_t)(low | 0x78 | length << 2));
    return PUT(at, 0x62, (uint8_t)(low | (number & 16 ? 0x61 : 0x71)), 0x7c,
               (uint8_t)(length << 5 | 8));
}

static uint8_t *move_wide(uint8_t *at, struct cpu *cpu, const struct usage *usage, bool stores)
{
    for (unsigned number = 0; number < VECTOR_REGISTERS; number++) {
        if (!usage->vector_bytes[number] || (stores && !(usage->written_vectors >> number & 1)))
            continue;
        at = PUT(move_vector(at, number, usage), stores ? 0x11 : 0x10);
        at = put_operand(at, number, cpu->vectors[number], 0);
    }
    for (uint32_t set = usage->masks; set; set &= set - 1) {
        unsigned number = (unsigned)__builtin_ctz(set);
        at = PUT(at, 0xc4, 0xe1, 0xf8, stores ? 0x91 : 0x90); /* kmovq */
        at = put_operand(at, number, &cpu->masks[number], 0);
    }
    return at;
}

static uint8_t *put_instruction(uint8_t *at, struct cpu *cpu, const struct copy *copy,
                                const ZydisDecodedInstruction *decoded)
{
    enum { FS = 0x64, GS = 0x65, DS = 0x3e };
    if (!copy->loads && !copy->stores)
        return put(at, copy->code, copy->length);
    const ZydisDecodedInstructionRaw *raw = &decoded->raw;
    size_t operand_end = raw->modrm.offset + 1U + (raw->modrm.rm == 4) + raw->disp.size / 8U;
    size_t rest = copy->length - operand_end;
    if (raw->modrm.offset + 5U + rest > INSTRUCTION_MAX_BYTES)
        return NULL;
    uint8_t *prefixes = at;
    at = put(at, copy->code, raw->modrm.offset);
    for (size_t i = 0; i < raw->prefix_count; i++)
        if (prefixes[i] == FS || prefixes[i] == GS)
            prefixes[i] = DS;
    return put(put_operand(at, raw->modrm.reg, cpu->operand, rest), copy->code + operand_end, rest);
}

size_t stub_write(uint8_t *stub, struct cpu *cpu, const struct copy *copy,
                  const ZydisDecodedInstruction *decoded, const struct usage *usage)
{
    uint8_t *at = PUT(stub, 0xf3, 0x0f, 0x1e, 0xfa); /* endbr64 */
    at = move_general(at, usage->general & CALLEE_SAVED, cpu->kept, true);
    if (usage->flags) { /* mov ax; add al, 127; sahf */
        at = put_operand(PUT(at, 0x0f, 0xb7), RAX, &cpu->overflow, 0);
        at = PUT(at, 0x04, 0x7f, 0x9e);
    }
    at = move_general(at, usage->general, cpu->general, false);
    at = put_instruction(move_wide(at, cpu, usage, false), cpu, copy, decoded);
    if (!at)
        return 0;
    at = move_wide(at, cpu, usage, true);
    at = move_general(at, usage->general & copy->writes, cpu->general, true);
    if (usage->flags) /* lahf; seto al; mov */
        at = put_operand(PUT(at, 0x9f, 0x0f, 0x90, 0xc0, 0x66, 0x89), RAX, &cpu->overflow, 0);
    at = move_general(at, usage->general & CALLEE_SAVED, cpu->kept, false);
    if (usage->is_extended && cpu_runs("AVX"))
        at = PUT(at, 0xc5, 0xf8, 0x77); /* vzeroupper */
    return (size_t)(PUT(at, 0xc3) - stub);
}
