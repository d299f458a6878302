/*
 * Decides what the follower does for an instruction. Whatever is not known to be safe is refused.
 */
#include "work/copy.h"

#include <string.h>

#include "work/stub.h"

static uint8_t general_number(ZydisRegister name)
{
    if (name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15)
        return (uint8_t)(name - ZYDIS_REGISTER_RAX);
    if (name >= ZYDIS_REGISTER_EAX && name <= ZYDIS_REGISTER_R15D)
        return (uint8_t)(name - ZYDIS_REGISTER_EAX);
    if (name >= ZYDIS_REGISTER_AX && name <= ZYDIS_REGISTER_R15W)
        return (uint8_t)(name - ZYDIS_REGISTER_AX);
    if (name >= ZYDIS_REGISTER_AL && name <= ZYDIS_REGISTER_R15B) /* ah to bh come second */
        return (uint8_t)(name - ZYDIS_REGISTER_AL - (name >= ZYDIS_REGISTER_AH ? 4 : 0));
    return NO_REGISTER;
}

static bool note_register(struct copy *copy, struct usage *usage,
                          const ZydisDecodedOperand *operand)
{
    ZydisRegister name = operand->reg.value;
    bool written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    uint32_t bit = 0;
    if (general_number(name) != NO_REGISTER) {
        bit = 1U << general_number(name);
        usage->general |= bit;
    } else if (name >= ZYDIS_REGISTER_XMM0 && name <= ZYDIS_REGISTER_ZMM31) {
        unsigned number = (name - ZYDIS_REGISTER_XMM0) % VECTOR_REGISTERS;
        uint8_t bytes = (uint8_t)(16 << (name - ZYDIS_REGISTER_XMM0) / VECTOR_REGISTERS);
        if (bytes > usage->vector_bytes[number])
            usage->vector_bytes[number] = bytes;
        usage->written_vectors |= (uint32_t)written << number;
        bit = number < COPY_VECTORS ? COPY_VECTOR_BIT(number) : 0;
        if (written && usage->is_extended) {
            copy->zeroed_vector = (uint8_t)number;
            copy->zeroed_from = bytes;
        }
    } else if (name >= ZYDIS_REGISTER_K0 && name <= ZYDIS_REGISTER_K7) {
        usage->masks |= 1U << (name - ZYDIS_REGISTER_K0);
    } else if (name >= ZYDIS_REGISTER_FLAGS && name <= ZYDIS_REGISTER_RFLAGS) {
        usage->flags = true;
    } else if (name != ZYDIS_REGISTER_MXCSR) {
        return false;
    }
    copy->reads |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? bit : 0;
    copy->writes |= written ? bit : 0;
    return true;
}

static bool note_memory(struct copy *copy, const ZydisDecodedInstruction *decoded,
                        const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    bool is_access = memory->type == ZYDIS_MEMOP_TYPE_MEM;
    if ((!is_access && memory->type != ZYDIS_MEMOP_TYPE_AGEN) || decoded->address_width != 64 ||
        memory->segment == ZYDIS_REGISTER_GS || operand->size > 8 * VECTOR_BYTES ||
        !(decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) || decoded->raw.modrm.mod == 3)
        return false;
    copy->base = general_number(memory->base);
    copy->index = general_number(memory->index);
    copy->scale = memory->scale;
    copy->displacement = (uint64_t)memory->disp.value;
    if (memory->base == ZYDIS_REGISTER_RIP)
        copy->displacement += copy->address + copy->length;
    copy->reads |= (1U << copy->base | 1U << copy->index) & ~(1U << NO_REGISTER);
    if (!is_access)
        return true;
    copy->bytes = (uint8_t)(operand->size / 8);
    copy->is_thread_local = memory->segment == ZYDIS_REGISTER_FS;
    copy->loads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    copy->stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    copy->masked = (operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE) ||
                   decoded->avx.mask.reg > ZYDIS_REGISTER_K0 ||
                   strstr(decoder_mnemonic(decoded), "maskmov");
    return copy->bytes;
}

/*
 * AMD makes a branch with an operand-size prefix 16 bits wide, and has no prefetch of a register.
 */
static bool depends_on_vendor(const ZydisDecodedInstruction *decoded)
{
    enum { OPERAND_SIZE = 0x66, PREFETCH = 0x0d };
    const ZydisDecodedInstructionRaw *raw = &decoded->raw;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_NOP)
        return decoded->opcode == PREFETCH && raw->modrm.mod == 3;
    for (size_t i = 0; i < raw->prefix_count; i++)
        if (raw->prefixes[i].value == OPERAND_SIZE)
            return decoded->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE && !raw->rex.W;
    return false;
}

/* What the follower does itself, or ACTION_RUN. */
static enum action action_of(const ZydisDecodedInstruction *decoded)
{
    bool is_wide = decoded->operand_width == 64;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_PAUSE:
        return ACTION_SPIN;
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_SFENCE:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_CLD:
        return ACTION_NOTHING;
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
        return decoded->operand_width >= 32 ? ACTION_DIVIDE : ACTION_REFUSE;
    case ZYDIS_MNEMONIC_LEA:
        return decoded->operand_width >= 32 ? ACTION_ADDRESS : ACTION_REFUSE;
    case ZYDIS_MNEMONIC_JMP:
        return is_wide ? ACTION_JUMP : ACTION_REFUSE;
    case ZYDIS_MNEMONIC_CALL:
        return is_wide ? ACTION_CALL : ACTION_REFUSE;
    case ZYDIS_MNEMONIC_RET:
        return is_wide && !decoded->operand_count_visible ? ACTION_RETURN : ACTION_REFUSE;
    case ZYDIS_MNEMONIC_PUSH:
        return is_wide ? ACTION_PUSH : ACTION_REFUSE;
    case ZYDIS_MNEMONIC_POP:
        return is_wide && decoded->opcode != 0x8f ? ACTION_POP : ACTION_REFUSE;
    case ZYDIS_MNEMONIC_LEAVE:
        return is_wide ? ACTION_LEAVE : ACTION_REFUSE;
    case ZYDIS_MNEMONIC_VZEROUPPER:
        return ACTION_ZERO_UPPER;
    case ZYDIS_MNEMONIC_LDMXCSR:
    case ZYDIS_MNEMONIC_VLDMXCSR:
        return ACTION_SET_ROUNDING;
    case ZYDIS_MNEMONIC_VZEROALL:
    case ZYDIS_MNEMONIC_STD:
    case ZYDIS_MNEMONIC_CLI:
    case ZYDIS_MNEMONIC_STI:
        return ACTION_REFUSE;
    default:
        break;
    }
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_PREFETCH:
        return ACTION_NOTHING;
    case ZYDIS_CATEGORY_COND_BR:
        return (decoded->opcode & 0xf0) == 0x70 || (decoded->opcode & 0xf0) == 0x80 ? ACTION_BRANCH
                                                                                    : ACTION_REFUSE;
    case ZYDIS_CATEGORY_STRINGOP:
        if (decoded->address_width != 64 ||
            (decoded->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT | ZYDIS_ATTRIB_HAS_REPNE)))
            return ACTION_REFUSE;
        return (decoded->opcode | 1) == 0xab   ? ACTION_FILL
               : (decoded->opcode | 1) == 0xa5 ? ACTION_MOVE
                                               : ACTION_REFUSE;
    default:
        return ACTION_RUN;
    }
}

/* The base sets also hold the instructions of the operating system. */
static bool is_harmless(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands)
{
    if ((decoded->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) || !cpu_runs(decoder_set(decoded)))
        return false;
    if (decoded->meta.isa_ext != ZYDIS_ISA_EXT_BASE &&
        decoded->meta.isa_ext != ZYDIS_ISA_EXT_LONGMODE)
        return true;
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_BITBYTE: /* bt reaches beyond its operand */
        return strncmp(decoder_mnemonic(decoded), "bt", 2) != 0 ||
               operands[0].type != ZYDIS_OPERAND_TYPE_MEMORY ||
               operands[1].type != ZYDIS_OPERAND_TYPE_REGISTER;
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_SEMAPHORE:
    case ZYDIS_CATEGORY_FLAGOP:
        return true;
    default:
        return false;
    }
}

static void note_arithmetic(struct copy *copy, const ZydisDecodedInstruction *decoded,
                            const ZydisDecodedOperand *operands)
{
    const char *name = decoder_mnemonic(decoded);
    ZydisElementType type = operands[0].element_type;
    copy->multiplies = strstr(name, "mul") || strstr(name, "div") || strstr(name, "madd");
    if ((type == ZYDIS_ELEMENT_TYPE_FLOAT32 || type == ZYDIS_ELEMENT_TYPE_FLOAT64) &&
        (copy->multiplies || strstr(name, "add") || strstr(name, "sub") || strstr(name, "sqrt")))
        copy->float_bytes = (uint8_t)(operands[0].element_size / 8);
    /* These name a register twice without using its value. */
    size_t last = decoded->operand_count_visible - 1U;
    if (strstr(name, "xor") && operands[last].type == ZYDIS_OPERAND_TYPE_REGISTER &&
        operands[last - 1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
        operands[last].reg.value == operands[last - 1].reg.value)
        copy->reads = 0;
}

/* Whether it only passes on, or clears, what lies above a vector's first element. */
static bool is_scalar(const ZydisDecodedInstruction *decoded)
{
    const char *name = decoder_mnemonic(decoded);
    name += *name == 'v';
    const char *suffix = name + strlen(name) - 2;
    return *name != 'p' && (!strcmp(suffix, "ss") || !strcmp(suffix, "sd") || strstr(name, "ss2") ||
                            strstr(name, "sd2") || !strcmp(name, "movd") || !strcmp(name, "movq"));
}

static void note_lanes(struct copy *copy, const ZydisDecodedInstruction *decoded,
                       const ZydisDecodedOperand *operands)
{
    if (is_scalar(decoded))
        return;
    if (operands[0].size < 128) /* as in movhps: the other half stays */
        copy->reads |= copy->writes & COPY_LOW_VECTORS;
    copy->reads |= (copy->reads & COPY_LOW_VECTORS) << COPY_VECTORS;
    copy->writes |= (copy->writes & COPY_LOW_VECTORS) << COPY_VECTORS;
}

static bool note_operands(struct copy *copy, struct usage *usage,
                          const ZydisDecodedInstruction *decoded,
                          const ZydisDecodedOperand *operands)
{
    bool runs = copy->action == ACTION_RUN || copy->action == ACTION_DIVIDE;
    size_t count = runs ? decoded->operand_count : decoded->operand_count_visible;
    for (const ZydisDecodedOperand *operand = operands; operand < operands + count; operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            copy->constant = operand->imm.value.u +
                             (operand->imm.is_relative ? copy->address + copy->length : 0);
        else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER
                     ? !note_register(copy, usage, operand) || (!runs && !usage->general)
                     : operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
                           operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN ||
                           !note_memory(copy, decoded, operand))
            return false;
    }
    if (count && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
        copy->operand = general_number(operands[0].reg.value);
    if (copy->action == ACTION_FILL || copy->action == ACTION_MOVE)
        copy->reads = copy->writes = 1 << RDI | 1 << RSI | 1 << RCX;
    return !runs || is_harmless(decoded, operands);
}

size_t copy_prepare(struct copy *copy, size_t available, uint8_t *stub, struct cpu *cpu)
{
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    struct copy fresh = {.address = copy->address, .length = 1};
    fresh.base = fresh.index = fresh.operand = NO_REGISTER;
    memcpy(fresh.code, copy->code, sizeof fresh.code);
    *copy = fresh;
    if (!decoder_decode_full(copy->code, available, &decoded, operands))
        return 0;
    copy->length = decoded.length;
    if (decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR || depends_on_vendor(&decoded) ||
        !strncmp(decoder_set(&decoded), "KNC", 3))
        return 0;
    copy->action = (uint8_t)action_of(&decoded);
    copy->bytes = decoded.operand_width / 8;
    copy->mnemonic = (uint16_t)decoded.mnemonic;
    copy->condition = decoded.opcode & 0xf;
    copy->repeats = decoded.attributes & ZYDIS_ATTRIB_HAS_REP;
    copy->is_signed = decoded.mnemonic == ZYDIS_MNEMONIC_IDIV;
    copy->synchronizes =
        decoded.mnemonic == ZYDIS_MNEMONIC_MFENCE || (decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
        (decoded.mnemonic == ZYDIS_MNEMONIC_XCHG && operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY);
    if (copy->action <= ACTION_NOTHING)
        return 0;
    struct usage usage = {.is_extended = decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY};
    if (!note_operands(copy, &usage, &decoded, operands))
        copy->action = ACTION_REFUSE;
    if (!stub || (copy->action != ACTION_RUN && copy->action != ACTION_DIVIDE))
        return 0;
    if (decoded.operand_count_visible) {
        note_arithmetic(copy, &decoded, operands);
        note_lanes(copy, &decoded, operands);
    }
    size_t bytes = stub_write(stub, cpu, copy, &decoded, &usage);
    if (!bytes)
        copy->action = ACTION_REFUSE;
    copy->stub = (void (*)(void))stub;
    return bytes;
}
