/* Lays out trampolines, and tells what an address in one stands for. */
#include "probes/trampoline.h"

#include <string.h>

#include "probes/client.h"
#include "probes/meter.h"

static const uint8_t save[] = {0x48, 0x8d, 0x64, 0x24, 0x80, 0x51, 0x52, 0x50};
static const uint8_t restore[] = {0x58, 0x5a, 0x59, 0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0};
static const uint8_t push_memory[] = {0xff, 0x35};
static const uint8_t push_constant[] = {0x68};
static const uint8_t load_rdx_from_thread[] = {0x64, 0x48, 0x8b, 0x14, 0x25};
static const uint8_t call_memory[] = {0xff, 0x15};
static const uint8_t jump[] = {0xe9};

enum { SAVED = 3, WORD = sizeof(uint64_t), SAVED_DEPTH = HIT_RED_ZONE + SAVED * WORD };

/* Distances back from the end of the call. */
enum {
    BEFORE_CALL = sizeof call_memory + 4,
    BEFORE_INDEX = BEFORE_CALL + sizeof push_constant + 4,
    BEFORE_ADDRESS = BEFORE_INDEX + sizeof push_memory + 4,
};

/*
 * A division leaves the arithmetic flags undefined, so they are free. Each count changes in one
 * instruction, since a signal handler may run the same site. The zeros are filled in.
 */
#define AT(member) offsetof(struct meter, member)
/* clang-format off */
static const uint8_t find_slot[] = {
    0x64, 0x48, 0x8b, 0x04, 0x25, 0, 0, 0, 0,         /* mov  rax, fs:[meter table] */
    0x81, 0x78, TABLE_CAPACITY, 0, 0, 0, 0,           /* cmp  dword [rax + capacity], index */
    0x0f, 0x86, 0, 0, 0, 0,                           /* jbe  due */
    0x48, 0x8b, 0x80, 0, 0, 0, 0,                     /* mov  rax, [rax + its meter] */
    0x48, 0x8b, 0x50, AT(executions),                 /* mov  rdx, [rax + ...] */
    0x48, 0x3b, 0x50, AT(next_sample),                /* cmp  rdx, [rax + ...] */
    0x0f, 0x83, 0, 0, 0, 0,                           /* jae  due */
    0x48, 0x8b, 0x50, AT(divisors.multiplier),        /* mov  rdx, [rax + ...] */
    0x48, 0x0f, 0xaf, 0xd1,                           /* imul rdx, rcx */
    0x48, 0xc1, 0xea, 64 - DIVISOR_SLOT_BITS,         /* shr  rdx, ... */
    0x48, 0x3b, 0x4c, 0xd0, AT(divisors.values),      /* cmp  rcx, [rax + 8 * rdx + ...] */
    0x0f, 0x85, 0, 0, 0, 0,                           /* jne  aside */
};
enum { TABLE_FIELD = 5, INDEX_FIELD = 12, BEYOND_FIELD = 18, METER_FIELD = 25, DUE_FIELD = 39 };

static const uint8_t count_divisor[] = {
    0x48, 0xff, 0x84, 0xd0, AT(divisors.counts), 0, 0, 0, /* inc [rax + 8 * rdx + ...] */
};

static const uint8_t count_execution[] = {
    0x48, 0xff, 0x40, AT(executions),                 /* inc  [rax + ...] */
    0x48, 0x8d, 0x51, 0xff,                           /* lea  rdx, [rcx - 1] */
    0x48, 0x31, 0xd1,                                 /* xor  rcx, rdx */
    0x48, 0x23, 0x48, AT(magnitude_mask),             /* and  rcx, [rax + ...] */
    0x48, 0x39, 0xca,                                 /* cmp  rdx, rcx: divisors_is_power_of_two */
    0x48, 0x83, 0x50, AT(powers_of_two), 0x00,        /* adc  [rax + ...], 0 */
};

/* A divisor that is not held is left to C only while there is room for it. */
static const uint8_t branch_if_full[] = {
    0x80, 0x78, AT(divisors.full), 0x00,              /* cmp  byte [rax + ...], 0 */
    0x0f, 0x85,                                       /* jne  count_execution */
};
/* clang-format on */
_Static_assert(AT(divisors.values) <= INT8_MAX && AT(divisors.counts) <= UINT8_MAX, "they fit");

/* Distances back from a division's copy, and on from its part that lies aside. */
enum {
    BEFORE_EXECUTION = sizeof count_execution + sizeof restore,
    BEFORE_DIVISOR = BEFORE_EXECUTION + sizeof count_divisor,
    BEFORE_SLOT = BEFORE_DIVISOR + sizeof find_slot,
    ASIDE_DUE = sizeof branch_if_full + 4,
    ASIDE_RETURN = ASIDE_DUE + BEFORE_ADDRESS,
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

static void emit_call(struct emitter *emitter, const struct site *site)
{
    emit_with_operand(emitter, push_memory, sizeof push_memory, 0);
    emit_with_operand(emitter, push_constant, sizeof push_constant, site->index);
    emit_with_operand(emitter, call_memory, sizeof call_memory, 0);
}

static void emit_counting(struct emitter *emitter, const struct moved_instruction *moved)
{
    uint8_t load[INSTRUCTION_MAX_BYTES], find[sizeof find_slot];
    size_t length = decoder_encode_divisor_load(
        &moved->instruction, emitter->address + emitter->length, SAVED_DEPTH, load);
    emitter->failed |= !length;
    emit(emitter, load, length);
    memcpy(find, find_slot, sizeof find);
    memcpy(find + TABLE_FIELD, &(int32_t){meter_table_offset()}, 4);
    memcpy(find + INDEX_FIELD, &moved->site->index, 4);
    memcpy(find + METER_FIELD, &(uint32_t){TABLE_METERS + WORD * moved->site->index}, 4);
    emit(emitter, find, sizeof find);
    emit(emitter, count_divisor, sizeof count_divisor);
    emit(emitter, count_execution, sizeof count_execution);
    emit(emitter, restore, sizeof restore);
}

static void emit_aside(struct emitter *emitter, struct move *move, const struct site *site)
{
    move->aside = emitter->length;
    uintptr_t aside = emitter->address + move->aside, copy = emitter->address + move->copy;
    size_t find = move->copy - BEFORE_SLOT, end = find + sizeof find_slot;
    aim(emitter, find + BEYOND_FIELD, find + BEYOND_FIELD + 4, aside + ASIDE_DUE);
    aim(emitter, find + DUE_FIELD, find + DUE_FIELD + 4, aside + ASIDE_DUE);
    aim(emitter, end - 4, end, aside);
    emit_branch(emitter, branch_if_full, sizeof branch_if_full, copy - BEFORE_EXECUTION);
    emit_call(emitter, site);
    emit_branch(emitter, jump, sizeof jump, copy);
}

static void emit_probe(struct emitter *emitter, const struct moved_instruction *moved)
{
    emit(emitter, save, sizeof save);
    if (moved->site->client->counts_divisors) {
        emit_counting(emitter, moved);
        return;
    }
    emit_with_operand(emitter, load_rdx_from_thread, sizeof load_rdx_from_thread,
                      (uint32_t)meter_table_offset());
    emit_call(emitter, moved->site);
}

/* Where a probe's call returns to. */
static size_t return_of(const struct move *move)
{
    return move->aside ? move->aside + (size_t)ASIDE_RETURN : move->copy;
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
        *move = (struct move){original, emitter.length, 0, 0, NO_SITE};
        if (moved[i].site) {
            move->site = moved[i].site->index;
            emit_probe(&emitter, &moved[i]);
        }
        move->copy = emitter.length;
        emit_copy(&emitter, &moved[i].instruction);
        original += moved[i].instruction.length;
    }
    trampoline->moves[count] = (struct move){original, emitter.length, emitter.length, 0, NO_SITE};
    emit_branch(&emitter, jump, sizeof jump, moved[0].instruction.address + original);
    for (size_t i = 0; i < count; i++)
        if (moved[i].site && moved[i].site->client->counts_divisors)
            emit_aside(&emitter, &trampoline->moves[i], moved[i].site);

    static const uint8_t filler = 0xcc;
    while ((address + emitter.length) % sizeof(uintptr_t) && !emitter.failed)
        emit(&emitter, &filler, 1);
    for (size_t i = 0; i < count; i++) {
        if (!moved[i].site)
            continue;
        size_t end = return_of(&trampoline->moves[i]);
        emit_constant(&emitter, end - BEFORE_INDEX, moved[i].instruction.address + 1);
        emit_constant(&emitter, end, (uintptr_t)moved[i].site->client->entry);
    }
    trampoline->address = address;
    trampoline->bytes = emitter.length;
    trampoline->count = (uint8_t)count;
    return !emitter.failed;
}

static const struct move *move_at(const struct trampoline *trampoline, uintptr_t offset)
{
    for (size_t i = trampoline->count; i-- > 0;)
        if (trampoline->moves[i].aside && trampoline->moves[i].aside <= offset)
            return &trampoline->moves[i];
    const struct move *move = &trampoline->moves[trampoline->count];
    while (move->start > offset)
        move--;
    return move;
}

static unsigned depth_at(const struct move *move, size_t offset)
{
    /* The pushes and pops are a byte each. */
    size_t saved = offset - move->start - (sizeof save - SAVED);
    size_t restored = offset - (move->copy - sizeof restore), left = return_of(move) - offset;
    if (offset == move->start)
        return 0;
    if (saved < SAVED)
        return HIT_RED_ZONE + WORD * (unsigned)saved;
    if (move->aside && restored <= SAVED)
        return SAVED_DEPTH - WORD * (unsigned)restored;
    return SAVED_DEPTH + (left <= BEFORE_INDEX ? WORD : 0U) + (left <= BEFORE_CALL ? WORD : 0U);
}

struct progress trampoline_progress(const struct trampoline *trampoline, uintptr_t address)
{
    uintptr_t offset = address - trampoline->address;
    const struct move *move = move_at(trampoline, offset);
    bool is_aside = move->aside && offset >= move->aside;
    if (offset >= (is_aside ? return_of(move) : move->copy))
        return (struct progress){move, 0, address};
    bool has_counted = move->aside && !is_aside && offset + BEFORE_DIVISOR > move->copy;
    return (struct progress){move, depth_at(move, offset),
                             trampoline->address + (has_counted ? move->copy : move->start)};
}
