#include "symbols/destination.h"
#include "symbols/entry.h"

#include <stdlib.h>
#include <string.h>

#include "symbols/calls.h"
#include "symbols/catalog.h"
#include "symbols/lvalues.h"
#include "symbols/places.h"
#include "symbols/python.h"
#include "symbols/types.h"

enum { MOST_STEPS = 160, MOST_SLOTS = 4, WINDOW_BYTES = 256, MOST_LEVELS = 8 };
enum { AX, DX, CX, BX, SI, DI, BP, SP, GENERAL_REGISTERS = 16, NO_REGISTER = 32 };
enum { CALLEE_SAVED = 1 << BX | 1 << BP | 0xf << 12 };

/* What is known on one path through the function. */
struct path {
    uint64_t at;
    unsigned holders;  /* the registers that hold the block, a bit for each */
    unsigned insiders; /* and those that point into it */
    struct slot {
        unsigned base;
        int64_t offset;
    } slots[MOST_SLOTS]; /* of the frame, likewise */
    size_t slot_count;
    struct lvalue targets[GENERAL_REGISTERS]; /* what other registers point to */
    bool tested;                              /* the flags say whether the block is null */
};

struct follower {
    struct lookup *lookup;
    Dwarf_Die *function; /* or NULL */
    place_list places;
    uint64_t window;
    uint64_t seen[MOST_STEPS];
    size_t steps;
    struct destination found;
    uint64_t size;
    unsigned name_rank;
    bool returns_inside, returns_other, is_in_callee;
};

static unsigned number_of(ZydisRegister name)
{
    static const unsigned first[] = {AX, CX, DX, BX, SP, BP, SI, DI};
    unsigned index = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) -
                     (unsigned)ZYDIS_REGISTER_RAX;
    return index < COUNT_OF(first) ? first[index] : index < GENERAL_REGISTERS ? index : NO_REGISTER;
}

static unsigned register_of(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(operand->reg.value)
                                                        : NO_REGISTER;
}

static const place_list *places_at(struct follower *follower, uint64_t at)
{
    if (follower->function && at - follower->window >= WINDOW_BYTES) {
        follower->window = at;
        follower->places =
            places_in_function(&follower->lookup->pool, follower->function, at, at + WINDOW_BYTES);
    }
    return &follower->places;
}

static bool is_there(const struct place *place, uint64_t at)
{
    return place->start <= at && at < place->end;
}

/* Inlined functions' parameters, and a library's variables, are not what the user calls it. */
static struct lvalue lvalue_of(struct place *place)
{
    struct lvalue lvalue = lvalues_of_variable(&place->variable);
    if (place->depth && (dwarf_tag(&place->variable) == DW_TAG_formal_parameter ||
                         entry_language(&place->variable) == LANGUAGE_RUST))
        lvalue.name = lvalue.name && !strcmp(lvalue.name, "this") ? lvalue.name : NULL;
    return lvalue;
}

/* The block is what `pointer` points to. Bytes are what any memory may be taken for. */
static void note(struct follower *follower, struct lvalue pointer, unsigned rank)
{
    struct lvalue target;
    if (!lvalues_follow(pointer, &target))
        return;
    uint64_t size = target.type.addr ? types_size(&target.type) : 0;
    if (target.name && strcmp(target.name, "this") != 0 && rank > follower->name_rank) {
        follower->found.facts.name = lookup_keep(follower->lookup, target.name);
        follower->name_rank = rank;
    }
    bool is_telling =
        size > 1 || (size && target.name && entry_language(&target.type) != LANGUAGE_RUST);
    if (is_telling && size > follower->size) {
        follower->found.element = target.type;
        follower->size = size;
    }
}

enum { RANK_INLINED = 1, RANK_LOCAL, RANK_STORED };

static void note_registers(struct follower *follower, const struct path *path)
{
    LIST_EACH (place, *places_at(follower, path->at))
        if (is_there(place, path->at) && place->kind == PLACE_REGISTER && !place->offset &&
            path->holders >> place->base & 1)
            note(follower,
                 lvalues_part(&follower->lookup->pool, lvalue_of(place),
                              (int64_t)place->part_offset, false),
                 place->depth ? RANK_INLINED : RANK_LOCAL);
}

/* The same address from the frame's canonical one, if that is defined by the same register. */
static struct slot canonical(struct follower *follower, uint64_t at, struct slot slot)
{
    Dwarf_Frame *frame =
        slot.base == SP || slot.base == BP ? catalog_frame_at(follower->lookup, at) : NULL;
    Dwarf_Op *rule;
    size_t count;
    if (frame && !dwarf_frame_cfa(frame, &rule, &count) && count == 1 && rule->number == slot.base)
        slot = (struct slot){PLACE_CFA, slot.offset - (int64_t)rule->number2};
    free(frame);
    return slot;
}

/* The variable that an operand's address lies in, and how far in. */
static struct lvalue whole_at(struct follower *follower, const struct path *path,
                              const ZydisDecodedOperand *operand, uint64_t next, int64_t *offset)
{
    struct slot slot = {number_of(operand->mem.base), operand->mem.disp.value};
    *offset = slot.offset;
    if (!follower->function || operand->mem.segment == ZYDIS_REGISTER_FS)
        return (struct lvalue){0};
    if (slot.base == NO_REGISTER) {
        uint64_t address =
            (uint64_t)slot.offset + (operand->mem.base == ZYDIS_REGISTER_RIP ? next : 0);
        struct catalog_item *global = catalog_find(catalog_variables(follower->lookup), address);
        struct lvalue whole = global ? lvalues_of_variable(&global->entry) : (struct lvalue){0};
        *offset = global ? (int64_t)(address - global->start) : 0;
        return whole.type.addr && (uint64_t)*offset < types_size(&whole.type) ? whole
                                                                              : (struct lvalue){0};
    }
    struct slot framed = canonical(follower, path->at, slot);
    struct lvalue target = path->targets[slot.base], other;
    LIST_EACH (place, *places_at(follower, path->at)) {
        struct slot same = place->base == PLACE_CFA ? framed : slot;
        if (!is_there(place, path->at) || place->base != same.base || place->indirect ||
            place->part_bytes)
            continue;
        struct lvalue whole = lvalue_of(place);
        if (place->kind == PLACE_MEMORY && whole.type.addr &&
            (uint64_t)(same.offset - place->offset) < types_size(&whole.type)) {
            *offset = same.offset - place->offset;
            return whole;
        }
        if (place->kind == PLACE_REGISTER && !place->offset && !target.name &&
            lvalues_follow(whole, &other) && other.type.addr)
            target = other;
    }
    return target;
}

static struct lvalue lvalue_at(struct follower *follower, const struct path *path,
                               const ZydisDecodedOperand *operand, uint64_t next)
{
    int64_t offset;
    struct lvalue whole = whole_at(follower, path, operand, next, &offset);
    return lvalues_part(&follower->lookup->pool, whole, offset,
                        operand->mem.index != ZYDIS_REGISTER_NONE);
}

/* Which of the path's slots an operand is, or their count. */
static size_t slot_of(const struct path *path, const ZydisDecodedOperand *operand)
{
    size_t i = 0;
    while (i < path->slot_count &&
           (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index ||
            path->slots[i].base != number_of(operand->mem.base) ||
            path->slots[i].offset != operand->mem.disp.value))
        i++;
    return i;
}

static bool holds_block(const struct path *path, const ZydisDecodedOperand *operand)
{
    unsigned number = register_of(operand);
    return operand->size == 64 && (number == NO_REGISTER ? slot_of(path, operand) < path->slot_count
                                                         : path->holders >> number & 1);
}

static void forget(struct path *path, const ZydisDecodedOperand *operand)
{
    unsigned number = register_of(operand);
    size_t slot = slot_of(path, operand);
    if (slot < path->slot_count)
        path->slots[slot] = path->slots[--path->slot_count];
    if (number == NO_REGISTER)
        return;
    path->holders &= ~(1U << number);
    path->insiders &= ~(1U << number);
    path->targets[number] = (struct lvalue){0};
    for (size_t i = path->slot_count; i--;)
        if (path->slots[i].base == number)
            path->slots[i] = path->slots[--path->slot_count];
}

static void move(struct follower *follower, struct path *path, const ZydisDecodedOperand *operands,
                 bool takes_address, uint64_t next)
{
    const ZydisDecodedOperand *to = &operands[0], *from = &operands[1];
    bool is_block = !takes_address && holds_block(path, from);
    unsigned number = register_of(to), base = number == NO_REGISTER ? number_of(to->mem.base) : 0;
    struct lvalue target = {0};
    int64_t offset = 0;
    unsigned source = takes_address ? number_of(from->mem.base) : register_of(from),
             index =
                 takes_address && from->mem.scale == 1 ? number_of(from->mem.index) : NO_REGISTER;
    uint64_t within = path->insiders | (takes_address ? path->holders : 0);
    bool is_inside = (within >> source | within >> index) & 1;
    if (takes_address)
        target = whole_at(follower, path, from, next, &offset);
    else if (!is_block && from->type == ZYDIS_OPERAND_TYPE_MEMORY)
        lvalues_follow(lvalue_at(follower, path, from, next), &target);
    else if (register_of(from) != NO_REGISTER)
        target = path->targets[register_of(from)];
    if (is_block && number == NO_REGISTER) {
        struct lvalue stored = lvalue_at(follower, path, to, next);
        bool is_local = (base == SP || base == BP) && stored.name && !strpbrk(stored.name, ".%>[");
        /* A pointer to itself, in the block, is not what it is called. */
        stored.name = base != NO_REGISTER && path->holders >> base & 1 ? NULL : stored.name;
        note(follower, stored, is_local ? RANK_LOCAL : RANK_STORED);
    }
    forget(path, to);
    if (number != NO_REGISTER) {
        path->holders |= (unsigned)is_block << number;
        path->insiders |= (unsigned)is_inside << number;
        path->targets[number] =
            offset || (takes_address && from->mem.index) ? (struct lvalue){0} : target;
    } else if (is_block && (base == SP || base == BP) && !to->mem.index &&
               path->slot_count < MOST_SLOTS) {
        path->slots[path->slot_count++] = (struct slot){base, to->mem.disp.value};
    }
}

static void follow(struct follower *follower, struct path path);

static bool returns_argument(const struct follower *caller, Dwarf_Die *callee, uint64_t address)
{
    struct follower follower = {caller->lookup, callee, .window = UINT64_MAX / 2,
                                .is_in_callee = true};
    Dwarf_Die result;
    if (!caller->is_in_callee && entry_type(callee, &result) &&
        !dwarf_peel_type(&result, &result) && dwarf_tag(&result) == DW_TAG_pointer_type)
        follow(&follower, (struct path){.at = address, .holders = 1 << DI});
    return follower.found.facts.is_returned && !follower.returns_other;
}

/* Returns whether the callee gives the block back. */
static bool pass(struct follower *follower, const struct path *path,
                 const ZydisDecodedInstruction *instruction, uint64_t next)
{
    if (!(path->holders >> DI & 1))
        return false;
    uint64_t address;
    const char *import = calls_import(follower->lookup, instruction, next, &address);
    Dwarf_Die *callee =
        import || !follower->function ? NULL : catalog_function_at(follower->lookup, address);
    Dwarf_Attribute attribute;
    Dwarf_Die self;
    /* Only a constructor: a function that returns a class has its result's address there. */
    if (callee && !dwarf_hasattr_integrate(callee, DW_AT_type) &&
        dwarf_formref_die(dwarf_attr_integrate(callee, DW_AT_object_pointer, &attribute), &self) &&
        entry_linkage_name(callee) &&
        (strstr(entry_linkage_name(callee), "C2") || strstr(entry_linkage_name(callee), "C1")))
        note(follower, lvalues_of_variable(&self), 0);
    if (callee)
        return returns_argument(follower, callee, address);
    return import && (!strcmp(import, "memset") || !strcmp(import, "memcpy") ||
                      !strcmp(import, "memmove") || !strcmp(import, "strcpy"));
}

static bool is_new_step(struct follower *follower, const struct path *path)
{
    for (size_t i = 0; i < follower->steps; i++)
        if (follower->seen[i] == path->at)
            return false;
    if (follower->steps == MOST_STEPS || !(path->holders || path->insiders || path->slot_count) ||
        (follower->function && dwarf_haspc(follower->function, path->at) != 1))
        return false;
    follower->seen[follower->steps++] = path->at;
    return true;
}

static void follow(struct follower *follower, struct path path)
{
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    while (is_new_step(follower, &path) &&
           calls_decode(follower->lookup->image.main.elf, path.at, &instruction, operands)) {
        uint64_t next = path.at + instruction.length;
        uint64_t aim = next + (uint64_t)instruction.raw.imm[0].value.s;
        ZydisMnemonic mnemonic = instruction.mnemonic;
        ZydisInstructionCategory category = instruction.meta.category;
        note_registers(follower, &path);
        if (category == ZYDIS_CATEGORY_RET) {
            follower->found.facts.is_returned |= path.holders >> AX & 1;
            follower->returns_other |= !(path.holders >> AX & 1);
            follower->returns_inside |= path.insiders >> AX & 1;
            return;
        }
        if (mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_INT3)
            return;
        if (category == ZYDIS_CATEGORY_CALL) {
            bool comes_back = pass(follower, &path, &instruction, next);
            path.holders = (path.holders & CALLEE_SAVED) | (unsigned)comes_back << AX;
            path.insiders &= CALLEE_SAVED;
            for (unsigned i = 0; i < GENERAL_REGISTERS; i++)
                path.targets[i] = CALLEE_SAVED >> i & 1 ? path.targets[i] : (struct lvalue){0};
        } else if (category == ZYDIS_CATEGORY_UNCOND_BR) {
            bool comes_back = pass(follower, &path, &instruction, next);
            follower->found.facts.is_returned |= comes_back;
            if (comes_back || !instruction.raw.imm[0].is_relative)
                return;
            next = aim;
        } else if (category == ZYDIS_CATEGORY_COND_BR) {
            bool tests_null =
                path.tested && (mnemonic == ZYDIS_MNEMONIC_JZ || mnemonic == ZYDIS_MNEMONIC_JNZ);
            if (!tests_null) {
                path.at = next;
                follow(follower, path);
            }
            next = tests_null && mnemonic == ZYDIS_MNEMONIC_JZ ? next : aim;
        } else if ((mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_LEA) &&
                   operands[0].size == 64) {
            move(follower, &path, operands, mnemonic == ZYDIS_MNEMONIC_LEA, next);
        } else {
            if (instruction.cpu_flags && instruction.cpu_flags->modified)
                path.tested = holds_block(&path, operands) &&
                              (mnemonic == ZYDIS_MNEMONIC_TEST
                                   ? holds_block(&path, operands + 1)
                                   : mnemonic == ZYDIS_MNEMONIC_CMP &&
                                         operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
                                         !operands[1].imm.value.u);
            uint64_t within = mnemonic == ZYDIS_MNEMONIC_ADD ? path.holders | path.insiders : 0;
            for (size_t i = 0; i < instruction.operand_count; i++)
                if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
                    forget(&path, &operands[i]);
            if (within &&
                (within >> register_of(operands) | within >> register_of(operands + 1)) & 1)
                path.insiders |= (unsigned)((uint64_t)1 << register_of(operands));
        }
        path.at = next;
    }
}

/* The innermost that is an allocator for one type. */
static void find_allocator(Dwarf_Die *scope, uint64_t offset, Dwarf_Die *element, int depth)
{
    Dwarf_Die child;
    if (dwarf_tag(scope) != DW_TAG_lexical_block && types_allocated_by(scope, &child))
        *element = child;
    ENTRY_EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            depth < ENTRY_MAX_DEPTH && dwarf_haspc(&child, offset) == 1)
            find_allocator(&child, offset, element, depth + 1);
    }
}

/* A function that returns letters from within its block makes strings that have a header. */
static void note_text(struct follower *follower)
{
    struct lvalue target;
    if (!follower->size && lvalues_follow(lvalues_of_variable(follower->function), &target) &&
        target.type.addr && types_kind(target.type) == DECLARED_CHAR)
        follower->found.element = target.type;
}

/* Of the libraries' functions, which come without debug information. */
static void add_what_name_tells(struct destination *found, const char *name)
{
    found->is_text =
        entry_name_starts_with(name, "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE") ||
        entry_name_starts_with(name,
                               "_ZNSt3__112basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEE");
    /* glibc's leave by a memcpy that has no name there. */
    found->facts.is_returned |= !strcmp(name, "strdup") || !strcmp(name, "strndup");
}

struct destination destination_find(struct lookup *lookup, uint64_t offset)
{
    struct follower follower = {lookup, catalog_function_at(lookup, offset),
                                .window = UINT64_MAX / 2};
    Dwarf_Die allocated = {0}, *function = follower.function;
    if (function)
        find_allocator(function, offset, &allocated, 0);
    if (allocated.addr)
        return (struct destination){allocated, .facts.is_certain = true};
    const char *symbol = function ? entry_linkage_name(function) : NULL;
    /* Rust's RawVec hands the block up through memory. */
    if (symbol &&
        (strstr(symbol, "raw_vec") || strstr(symbol, "__rust_") || strstr(symbol, "__rdl_")))
        return (struct destination){.facts.is_returned = true};
    if (lookup->image.main.elf)
        follow(&follower, (struct path){.at = offset + 1, .holders = 1 << AX});
    if (function && follower.found.facts.is_returned) {
        struct lvalue result = lvalues_of_variable(function);
        result.name = NULL;
        note(&follower, result, 0);
    }
    if (function && follower.returns_inside && !follower.found.facts.is_returned)
        note_text(&follower);
    const char *name = function ? NULL : lookup_symbol_at(lookup, offset);
    if (name)
        add_what_name_tells(&follower.found, name);
    follower.found.facts.is_stored = follower.name_rank == RANK_STORED;
    return follower.found;
}

bool destination_add(struct destination_facts *sum, uint64_t *sum_size,
                     struct destination_facts next, uint64_t size)
{
    bool is_better = size > *sum_size || next.is_certain;
    if (next.name && (next.is_stored || !sum->is_stored || is_better))
        sum->name = next.name;
    sum->is_stored |= next.is_stored;
    sum->is_returned = next.is_returned;
    sum->is_certain = next.is_certain;
    *sum_size = is_better ? size : *sum_size;
    return is_better;
}

/* What Python's libraries allocate for themselves goes by Python's variables alone. */
void destination_resolve(struct lookup *lookup, bool came_with_python)
{
    LIST_EACH (each, lookup->model->contexts) {
        bool is_wanted = (*each)->allocates && !(came_with_python && python_calls_library(*each));
        const struct context *context = is_wanted ? *each : NULL;
        for (int level = 0; context && level < MOST_LEVELS; level++, context = context->parent) {
            struct location *location = context->location;
            target_list there = lookup_range(lookup->code, location->offset, location->offset + 1);
            if (!there.count || there.items->location != location)
                continue;
            if (!there.items->is_followed) {
                struct destination found = destination_find(lookup, location->offset);
                location->destination = found.facts;
                location->element = found.element.addr && !types_is_flexible(found.element)
                                        ? types_describe(lookup, found.element)
                                        : NULL;
            }
            there.items->is_followed = true;
            if (!location->destination.is_returned)
                break;
        }
    }
}
