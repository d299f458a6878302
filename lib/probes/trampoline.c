/* Lays out trampolines, and tells what an address in one stands for. */
#include "probes/trampoline.h"

#include <string.h>

#include "probes/client.h"
#include "probes/meter.h"

static const uint8_t skip_red_zone[] = {0x48, 0x8d, 0x64, 0x24, 0x80};
static const uint8_t push_rcx[] = {0x51};
static const uint8_t push_memory[] = {0xff, 0x35};
static const uint8_t push_constant[] = {0x68};
static const uint8_t push_rdx[] = {0x52};
static const uint8_t load_rdx_from_thread[] = {0x64, 0x48, 0x8b, 0x14, 0x25};
static const uint8_t call_memory[] = {0xff, 0x15};
static const uint8_t jump[] = {0xe9};

/* Distances back from the end of the call. */
enum {
    BEFORE_CALL = sizeof call_memory + 4,
    BEFORE_TABLE = BEFORE_CALL + sizeof load_rdx_from_thread + 4,
    BEFORE_RDX = BEFORE_TABLE + sizeof push_rdx,
    BEFORE_INDEX = BEFORE_RDX + sizeof push_constant + 4,
};

struct emitter {
    uint8_t *code;
    uintptr_t address;
    uint16_t length;
    bool failed;
};

static void emit(struct emitter *emitter, const void *bytes, size_t length)
{
    emitter->failed |= emitter->length + length > TRAMPOLINE_MAX_BYTES;
    if (emitter->failed)
        return;
    memcpy(emitter->code + emitter->length, bytes, length);
    emitter->length += (uint16_t)length;
}

static void emit_with_operand(struct emitter *emitter, const uint8_t *opcode, size_t length,
                              uint32_t operand)
{
    emit(emitter, opcode, length);
    emit(emitter, &operand, sizeof operand);
}

/* Points the displacement at `field`, of the instruction that ends at `end`, to `target`. */
static void aim(struct emitter *emitter, size_t field, size_t end, uintptr_t target)
{
    int64_t distance = (int64_t)(target - (emitter->address + end));
    int32_t displacement = (int32_t)distance;
    emitter->failed |= displacement != distance;
    if (!emitter->failed)
        memcpy(emitter->code + field, &displacement, sizeof displacement);
}

static void emit_branch(struct emitter *emitter, const uint8_t *opcode, size_t length,
                        uintptr_t target)
{
    emit_with_operand(emitter, opcode, length, 0);
    aim(emitter, emitter->length - 4U, emitter->length, target);
}

static void emit_copy(struct emitter *emitter, const struct instruction *instruction)
{
    if (instruction->flow == FLOW_JUMP) {
        emit_branch(emitter, jump, sizeof jump, instruction->target);
    } else if (instruction->flow == FLOW_BRANCH) {
        const uint8_t branch[] = {0x0f, 0x80 | instruction->condition};
        emit_branch(emitter, branch, sizeof branch, instruction->target);
    } else {
        size_t start = emitter->length;
        emit(emitter, (const void *)instruction->address, instruction->length);
        if (instruction->displacement)
            aim(emitter, start + instruction->displacement, emitter->length, instruction->target);
    }
}

static void emit_probe(struct emitter *emitter, const struct moved_instruction *moved)
{
    emit(emitter, skip_red_zone, sizeof skip_red_zone);
    emit(emitter, push_rcx, sizeof push_rcx);
    if (moved->site->client->wants_divisor) {
        uint8_t load[INSTRUCTION_MAX_BYTES];
        size_t length = decoder_encode_divisor_load(
            &moved->instruction, emitter->address + emitter->length, HIT_RED_ZONE + 8, load);
        emitter->failed |= !length;
        emit(emitter, load, length);
    }
    emit_with_operand(emitter, push_memory, sizeof push_memory, 0);
    emit_with_operand(emitter, push_constant, sizeof push_constant, moved->site->index);
    emit(emitter, push_rdx, sizeof push_rdx);
    emit_with_operand(emitter, load_rdx_from_thread, sizeof load_rdx_from_thread,
                      (uint32_t)meter_table_offset());
    emit_with_operand(emitter, call_memory, sizeof call_memory, 0);
}

/* Adds a constant for the instruction that ends at `end`. */
static void emit_constant(struct emitter *emitter, size_t end, uintptr_t value)
{
    aim(emitter, end - 4, end, emitter->address + emitter->length);
    emit(emitter, &value, sizeof value);
}

bool trampoline_build(struct trampoline *trampoline, uintptr_t address,
                      const struct moved_instruction *moved, size_t count,
                      uint8_t code[TRAMPOLINE_MAX_BYTES])
{
    struct emitter emitter = {code, address, 0, false};
    uint8_t original = 0;
    for (size_t i = 0; i < count; i++) {
        struct move *move = &trampoline->moves[i];
        *move = (struct move){original, emitter.length, 0, NO_SITE};
        if (moved[i].site) {
            move->site = moved[i].site->index;
            emit_probe(&emitter, &moved[i]);
        }
        move->copy = emitter.length;
        emit_copy(&emitter, &moved[i].instruction);
        original += moved[i].instruction.length;
    }
    trampoline->moves[count] = (struct move){original, emitter.length, emitter.length, NO_SITE};
    emit_branch(&emitter, jump, sizeof jump, moved[0].instruction.address + original);

    static const uint8_t filler = 0xcc;
    while ((address + emitter.length) % sizeof(uintptr_t) && !emitter.failed)
        emit(&emitter, &filler, 1);
    for (size_t i = 0; i < count; i++) {
        if (!moved[i].site)
            continue;
        size_t copy = trampoline->moves[i].copy;
        emit_constant(&emitter, copy - BEFORE_INDEX, moved[i].instruction.address + 1);
        emit_constant(&emitter, copy, (uintptr_t)moved[i].site->client->entry);
    }
    trampoline->address = address;
    trampoline->bytes = emitter.length;
    trampoline->count = (uint8_t)count;
    return !emitter.failed;
}

struct progress trampoline_progress(const struct trampoline *trampoline, uintptr_t address)
{
    uintptr_t offset = address - trampoline->address;
    const struct move *move = &trampoline->moves[trampoline->count];
    while (move->start > offset)
        move--;
    if (offset >= move->copy)
        return (struct progress){move, 0, address};
    /* Nothing has been counted before the call, so the probe can start over. */
    unsigned depth = 0;
    depth += offset > move->start ? HIT_RED_ZONE : 0;
    depth += offset > move->start + sizeof skip_red_zone ? 8 : 0;
    depth += offset + BEFORE_INDEX >= move->copy ? 8 : 0;
    depth += offset + BEFORE_RDX >= move->copy ? 8 : 0;
    depth += offset + BEFORE_TABLE >= move->copy ? 8 : 0;
    return (struct progress){move, depth, trampoline->address + move->start};
}
