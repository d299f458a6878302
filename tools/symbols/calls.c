#include "symbols/calls.h"

struct call {
    uint64_t returns_to;
    uint64_t destination; /* the callee, or the fixed slot that holds its address; else 0 */
    bool through_slot;
};

/* Decoded only as far as has been asked for. */
struct function_calls {
    uint64_t next;
    LIST(struct call) calls;
};

bool calls_decode(Elf *elf, uint64_t address, ZydisDecodedInstruction *instruction,
                  ZydisDecodedOperand *operands)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, !operands);
    size_t file_bytes = 0;
    const char *file = elf_rawfile(elf, &file_bytes);
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
        uint64_t within = address - segment.p_vaddr, at = segment.p_offset + within;
        if (segment.p_type == PT_LOAD && within < segment.p_filesz && at < file_bytes)
            return ZYAN_SUCCESS(operands
                                    ? ZydisDecoderDecodeFull(&decoder, file + at, file_bytes - at,
                                                             instruction, operands)
                                    : ZydisDecoderDecodeInstruction(&decoder, NULL, file + at,
                                                                    file_bytes - at, instruction));
    }
    return false;
}

/* A call or a jump that ends at `end`. */
static struct call branch_of(const ZydisDecodedInstruction *instruction, uint64_t end)
{
    const unsigned relative_to_rip = 5;
    if (instruction->raw.imm[0].is_relative)
        return (struct call){end, end + (uint64_t)instruction->raw.imm[0].value.s, false};
    if (!instruction->raw.modrm.mod && instruction->raw.modrm.rm == relative_to_rip)
        return (struct call){end, end + (uint64_t)instruction->raw.disp.value, true};
    return (struct call){end, 0, false};
}

/* The slot of the global offset table that a call goes through, perhaps by way of a stub; or 0. */
static uint64_t slot_of(Elf *elf, struct call call)
{
    ZydisDecodedInstruction instruction;
    uint64_t at = call.destination;
    while (!call.through_slot && at && calls_decode(elf, at, &instruction, NULL)) {
        at += instruction.length;
        if (instruction.mnemonic == ZYDIS_MNEMONIC_JMP)
            call = branch_of(&instruction, at);
        if (instruction.mnemonic != ZYDIS_MNEMONIC_ENDBR64)
            break;
    }
    return call.through_slot ? call.destination : 0;
}

static void read_imports(struct lookup *lookup, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf *elf = lookup->image.main.elf;
    Elf_Scn *table = elf_getscn(elf, header->sh_link);
    Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
    GElf_Shdr table_header;
    GElf_Rela relocation;
    GElf_Sym symbol;
    if (!relocations || !symbols || !gelf_getshdr(table, &table_header))
        return;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        uint64_t type = GELF_R_TYPE(relocation.r_info);
        if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
            gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
            *table_slot(&lookup->pool, lookup->imports, &relocation.r_offset, sizeof(uint64_t)) =
                elf_strptr(elf, table_header.sh_link, symbol.st_name);
    }
}

static const char *import_at(struct lookup *lookup, uint64_t slot)
{
    if (!lookup->imports) {
        lookup->imports = POOL_NEW(&lookup->pool, struct table);
        GElf_Shdr header;
        for (Elf_Scn *section = NULL; (section = elf_nextscn(lookup->image.main.elf, section));)
            if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
                read_imports(lookup, section, &header);
    }
    return table_find(lookup->imports, &slot, sizeof slot);
}

const char *calls_import(struct lookup *lookup, const ZydisDecodedInstruction *instruction,
                         uint64_t end, uint64_t *address)
{
    struct call call = branch_of(instruction, end);
    *address = call.through_slot ? 0 : call.destination;
    return import_at(lookup, slot_of(lookup->image.main.elf, call));
}

static const struct function_calls *calls_up_to(struct lookup *lookup, const struct target *target)
{
    void **slot =
        table_slot(&lookup->pool, &lookup->function_calls, &target->symbol_start, sizeof(uint64_t));
    if (!*slot)
        *slot = POOL_NEW(&lookup->pool, struct function_calls);
    struct function_calls *function = *slot;
    if (!function->next)
        function->next = target->symbol_start;
    ZydisDecodedInstruction instruction;
    while (function->next <= target->offset &&
           calls_decode(lookup->image.main.elf, function->next, &instruction, NULL)) {
        function->next += instruction.length;
        if (instruction.mnemonic == ZYDIS_MNEMONIC_CALL)
            *LIST_ADD(&lookup->pool, function->calls) = branch_of(&instruction, function->next);
    }
    return function;
}

struct call_place calls_place(struct lookup *lookup, const struct target *target)
{
    struct call_place place = {0};
    if (!lookup->image.main.elf)
        return place;
    const struct function_calls *function = calls_up_to(lookup, target);
    LIST_EACH (call, function->calls) {
        if (call->returns_to != target->offset + 1)
            continue;
        for (const struct call *earlier = function->calls.items; earlier < call; earlier++)
            place.ordinal += earlier->destination == call->destination;
        place.callee = import_at(lookup, slot_of(lookup->image.main.elf, *call));
    }
    return place;
}

uint64_t calls_frame_bytes(Elf *elf, uint64_t entry)
{
    enum { MOST_INSTRUCTIONS = 32 };
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint64_t bytes = 0;
    for (int i = 0; i < MOST_INSTRUCTIONS && calls_decode(elf, entry, &instruction, operands) &&
                    instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE;
         i++, entry += instruction.length) {
        ZydisRegister target =
            instruction.operand_count && operands->type == ZYDIS_OPERAND_TYPE_REGISTER
                ? operands->reg.value
                : ZYDIS_REGISTER_NONE;
        if (instruction.mnemonic == ZYDIS_MNEMONIC_PUSH && target != ZYDIS_REGISTER_RBP)
            bytes += sizeof(void *);
        else if (target == ZYDIS_REGISTER_RSP && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            bytes += instruction.mnemonic == ZYDIS_MNEMONIC_SUB   ? operands[1].imm.value.u
                     : instruction.mnemonic == ZYDIS_MNEMONIC_ADD ? -operands[1].imm.value.u
                                                                  : 0;
    }
    return bytes;
}
