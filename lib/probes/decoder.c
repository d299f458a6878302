/* Zydis, reduced to the questions that probes ask. */
#include "probes/decoder.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "base/own.h"
#include "probes/decoder_full.h"

/* clang-format off */
#define ZYDIS_FUNCTIONS(X) \
    X(ZydisDecoderInit) X(ZydisDecoderDecodeInstruction) \
    X(ZydisMnemonicGetString) X(ZydisISASetGetString) \
    X(ZydisDecoderDecodeFull) X(ZydisEncoderEncodeInstructionAbsolute)
/* clang-format on */

static struct {
#define MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    ZYDIS_FUNCTIONS(MEMBER)
#undef MEMBER
    ZydisDecoder decoder;
} zydis;

const char *decoder_load(void)
{
    if (zydis.ZydisEncoderEncodeInstructionAbsolute) /* the last to be found */
        return NULL;
    if (!forms_start(decoder_form))
        return "memory ran out";
    /* Zydis changes its structures between minor versions: take the one that we were built for. */
    char soname[32];
    snprintf(soname, sizeof soname, "libZydis.so.%d.%d", (int)ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
             (int)ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
    /* In a namespace of its own, since the host's libc may not have been initialised yet. */
    void *library = dlmopen(LM_ID_NEWLM, soname, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return dlerror();
    own_add_namespace(library);
#define RESOLVE(name)                                                                              \
    zydis.name = dlsym(library, #name);                                                            \
    if (!zydis.name)                                                                               \
        return dlerror();
    ZYDIS_FUNCTIONS(RESOLVE)
#undef RESOLVE
    zydis.ZydisDecoderInit(&zydis.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return NULL;
}

bool decoder_decode_full(const void *code, size_t available, ZydisDecodedInstruction *decoded,
                         ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT])
{
    return ZYAN_SUCCESS(
        zydis.ZydisDecoderDecodeFull(&zydis.decoder, code, available, decoded, operands));
}

const char *decoder_mnemonic(const ZydisDecodedInstruction *decoded)
{
    return zydis.ZydisMnemonicGetString(decoded->mnemonic);
}

const char *decoder_set(const ZydisDecodedInstruction *decoded)
{
    return zydis.ZydisISASetGetString(decoded->meta.isa_set);
}

static bool has_memory_operand(const ZydisDecodedInstruction *decoded)
{
    return (decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) && decoded->raw.modrm.mod != 3;
}

static bool is_locked_nop(const ZydisDecodedInstruction *decoded)
{
    const ZydisDecodedInstructionRaw *raw = &decoded->raw;
    return (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK) &&
           (decoded->attributes & ZYDIS_ATTRIB_HAS_SIB) && raw->sib.base == RSP &&
           raw->sib.index == RSP && !raw->rex.B && !raw->rex.X && raw->imm[0].size &&
           raw->imm[0].value.u == 0;
}

static enum operation operation_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_INT3:
        return OPERATION_PADDING;
    case ZYDIS_MNEMONIC_DIV:
        return OPERATION_DIV;
    case ZYDIS_MNEMONIC_IDIV:
        return OPERATION_IDIV;
    case ZYDIS_MNEMONIC_MFENCE:
        return OPERATION_MFENCE;
    case ZYDIS_MNEMONIC_SYSCALL:
        return OPERATION_SYSTEM_CALL;
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_ADD:
        return is_locked_nop(decoded) ? OPERATION_LOCKED_NOP : OPERATION_OTHER;
    case ZYDIS_MNEMONIC_LEA:
        return OPERATION_ADDRESS;
    case ZYDIS_MNEMONIC_MOV:
        return decoded->raw.disp.size ? OPERATION_OTHER : OPERATION_ADDRESS;
    default:
        return OPERATION_OTHER;
    }
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return decoded->raw.imm[0].is_relative ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return FLOW_LEAVE;
    default:
        return decoded->raw.imm[0].is_relative ? FLOW_BRANCH : FLOW_NEXT;
    }
}

static bool is_opaque(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_PUSHF:
    case ZYDIS_MNEMONIC_PUSHFQ:
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFQ:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_XBEGIN:
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return true;
    default:
        break;
    }
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSRET:
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
    case ZYDIS_CATEGORY_RDWRFSGS:
    case ZYDIS_CATEGORY_PKU:
    case ZYDIS_CATEGORY_SGX:
    case ZYDIS_CATEGORY_WAITPKG:
        return true;
    default:
        return decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    }
}

/* A call stays, so that no return address ever points into a trampoline. */
static bool is_movable(const ZydisDecodedInstruction *decoded, enum flow flow)
{
    if (flow == FLOW_CALL || decoded->meta.category == ZYDIS_CATEGORY_CET || is_opaque(decoded))
        return false;
    if ((decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE) && decoded->address_width != 64)
        return false;
    /* loop and jrcxz have no long form. */
    return flow != FLOW_BRANCH || (decoded->opcode & 0xf0) != 0xe0;
}

struct form decoder_form(const uint8_t *code, size_t available)
{
    ZydisDecodedInstruction decoded;
    if (ZYAN_FAILED(
            zydis.ZydisDecoderDecodeInstruction(&zydis.decoder, NULL, code, available, &decoded)))
        return (struct form){0};
    const ZydisDecodedInstructionRaw *raw = &decoded.raw;
    enum flow flow = flow_of(&decoded);
    enum operation operation = operation_of(&decoded);
    bool has_memory = has_memory_operand(&decoded);
    return (struct form){
        .length = decoded.length & 0xfU,
        .operation = operation & 0xfU,
        .flow = flow & 0xfU,
        .condition = decoded.opcode & 0xfU,
        .displacement_at = raw->disp.offset & 0xfU,
        .displacement_bytes = raw->disp.size / 8 & 0xfU,
        .immediate_at = raw->imm[0].offset & 0xfU,
        .immediate_bytes = raw->imm[0].size / 8 & 0xfU,
        .bits = decoded.operand_width,
        .movable = is_movable(&decoded, flow),
        .has_memory_operand =
            has_memory && operation != OPERATION_PADDING && decoded.mnemonic != ZYDIS_MNEMONIC_LEA,
        .displacement_is_relative = has_memory && raw->modrm.mod == 0 && raw->modrm.rm == 5,
        .immediate_is_relative = raw->imm[0].is_relative,
        .immediate_is_signed = raw->imm[0].is_signed,
        .immediate_is_constant =
            decoded.mnemonic == ZYDIS_MNEMONIC_MOV || decoded.mnemonic == ZYDIS_MNEMONIC_PUSH,
    };
}

/* Of a displacement or an immediate, which may have no bytes. */
ALWAYS_INLINE uint64_t value_at(uintptr_t address, unsigned bytes, size_t available, bool is_signed)
{
    uint64_t value = 0, mask = bytes < sizeof value ? ((uint64_t)1 << 8 * bytes) - 1 : UINT64_MAX;
    uint64_t sign = is_signed ? mask ^ mask >> 1 : 0;
    if (likely(available >= sizeof value))
        memcpy(&value, (const void *)address, sizeof value);
    else
        memcpy(&value, (const void *)address, bytes);
    return ((value & mask) ^ sign) - sign;
}

bool decoder_decode(uintptr_t address, size_t available, struct instruction *instruction)
{
    struct form form = forms_get((const uint8_t *)address, available);
    uint64_t immediate = value_at(address + form.immediate_at, form.immediate_bytes,
                                  available - form.immediate_at, form.immediate_is_signed);
    *instruction = (struct instruction){
        .address = address,
        .constant = form.immediate_is_constant ? immediate : 0,
        .flow = form.flow,
        .operation = form.operation,
        .length = form.length,
        .bits = form.bits,
        .displacement = form.displacement_is_relative ? form.displacement_at : 0,
        .condition = form.condition,
        .movable = form.movable,
        .has_memory_operand = form.has_memory_operand,
    };
    uintptr_t next = address + form.length;
    if (form.immediate_is_relative)
        instruction->target = next + immediate;
    else if (form.displacement_bytes >= sizeof(uint32_t))
        instruction->target = value_at(address + form.displacement_at, form.displacement_bytes,
                                       available - form.displacement_at, true) +
                              (form.displacement_is_relative ? next : 0);
    else if (form.operation == OPERATION_ADDRESS)
        instruction->target = immediate;
    return form.length;
}

static bool is_weakly_ordered(ZydisMnemonic mnemonic)
{
    static const ZydisMnemonic weak[] = {
        ZYDIS_MNEMONIC_MOVNTI,    ZYDIS_MNEMONIC_MOVNTQ,     ZYDIS_MNEMONIC_MOVNTDQ,
        ZYDIS_MNEMONIC_MOVNTDQA,  ZYDIS_MNEMONIC_MOVNTPS,    ZYDIS_MNEMONIC_MOVNTPD,
        ZYDIS_MNEMONIC_MOVNTSS,   ZYDIS_MNEMONIC_MOVNTSD,    ZYDIS_MNEMONIC_VMOVNTDQ,
        ZYDIS_MNEMONIC_VMOVNTDQA, ZYDIS_MNEMONIC_VMOVNTPS,   ZYDIS_MNEMONIC_VMOVNTPD,
        ZYDIS_MNEMONIC_MASKMOVQ,  ZYDIS_MNEMONIC_MASKMOVDQU, ZYDIS_MNEMONIC_VMASKMOVDQU,
        ZYDIS_MNEMONIC_MOVDIRI,   ZYDIS_MNEMONIC_MOVDIR64B,  ZYDIS_MNEMONIC_ENQCMD,
        ZYDIS_MNEMONIC_CLFLUSH,   ZYDIS_MNEMONIC_CLFLUSHOPT, ZYDIS_MNEMONIC_CLWB,
        ZYDIS_MNEMONIC_CLZERO,
    };
    for (size_t i = 0; i < COUNT_OF(weak); i++)
        if (weak[i] == mnemonic)
            return true;
    return false;
}

static unsigned accesses_of(const ZydisDecodedInstruction *decoded,
                            const ZydisDecodedOperand *operands)
{
    ZydisInstructionCategory category = decoded->meta.category;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_NOP || category == ZYDIS_CATEGORY_PREFETCH)
        return 0;
    bool uses_stack = category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_POP ||
                      category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET ||
                      decoded->mnemonic == ZYDIS_MNEMONIC_LEAVE;
    unsigned count = uses_stack ? decoded->operand_count_visible : decoded->operand_count;
    unsigned effects = 0;
    for (const ZydisDecodedOperand *operand = operands; operand < operands + count; operand++) {
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
            operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
            continue;
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
            effects |= EFFECT_LOAD;
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            effects |= EFFECT_STORE;
    }
    return effects;
}

unsigned decoder_effects(const void *code, size_t available)
{
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!decoder_decode_full(code, available, &decoded, operands) || is_opaque(&decoded))
        return EFFECT_OPAQUE;
    if ((decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) || decoded.mnemonic == ZYDIS_MNEMONIC_MFENCE ||
        (decoded.mnemonic == ZYDIS_MNEMONIC_XCHG && has_memory_operand(&decoded)))
        return EFFECT_BARRIER;
    return accesses_of(&decoded, operands) |
           (is_weakly_ordered(decoded.mnemonic) ? EFFECT_WEAK : 0);
}

size_t decoder_encode_divisor_load(const struct instruction *division, uintptr_t address, int depth,
                                   uint8_t code[INSTRUCTION_MAX_BYTES])
{
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!decoder_decode_full((const void *)division->address, division->length, &decoded, operands))
        return 0;
    const ZydisDecodedOperand *divisor = &operands[0];
    ZydisEncoderRequest request = {
        .machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
        .mnemonic = divisor->size < 32 ? ZYDIS_MNEMONIC_MOVZX : ZYDIS_MNEMONIC_MOV,
        .prefixes =
            decoded.attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS),
        .operand_count = 2,
        .operands = {{.type = ZYDIS_OPERAND_TYPE_REGISTER,
                      .reg.value = divisor->size == 64 ? ZYDIS_REGISTER_RCX : ZYDIS_REGISTER_ECX},
                     {.type = divisor->type}},
    };
    ZydisEncoderOperand *source = &request.operands[1];
    if (divisor->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        ZydisRegister name = divisor->reg.value;
        if (name == ZYDIS_REGISTER_RSP || name == ZYDIS_REGISTER_ESP || name == ZYDIS_REGISTER_SP ||
            name == ZYDIS_REGISTER_SPL)
            return 0;
        source->reg.value = name;
    } else {
        ZydisRegister base = divisor->mem.base;
        source->mem.base = base;
        source->mem.index = divisor->mem.index;
        source->mem.scale = divisor->mem.scale;
        source->mem.size = divisor->size / 8;
        source->mem.displacement = divisor->mem.disp.value;
        if (base == ZYDIS_REGISTER_RSP || base == ZYDIS_REGISTER_ESP)
            source->mem.displacement += depth;
        if (division->displacement)
            source->mem.displacement = (ZyanI64)division->target;
    }
    ZyanUSize length = INSTRUCTION_MAX_BYTES;
    if (ZYAN_FAILED(zydis.ZydisEncoderEncodeInstructionAbsolute(&request, code, &length, address)))
        return 0;
    return length;
}
