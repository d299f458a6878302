/*
 * Where the walk starts: the variables of each thread's frames, and static and thread-local ones.
 */
#include <stdlib.h>

#include "examine/walk/containers.h"
#include "symbols/calls.h"
#include "symbols/catalog.h"
#include "symbols/lvalues.h"
#include "symbols/places.h"
#include "symbols/types.h"

enum { CONTROL_ALIGNMENT = 64, SEARCHED_STACK_BYTES = 1 << 20, MOST_FRAME_BYTES = 8 << 20 };
enum { MOST_FRAMES = 4096, CALLEE_SAVED = 1 << REGISTER_BX | 1 << REGISTER_BP | 0xf << 12 };

struct stack_frame {
    struct thread_registers registers;
    uintptr_t cfa, pc; /* the second is within the call */
    struct walked_module *module;
};

/* ---- Unwinding */

static bool read_register(const struct stack_frame *frame, uint64_t number, uint64_t *value)
{
    *value = number == PLACE_CFA  ? frame->cfa
             : number < REGISTERS ? frame->registers.values[number]
                                  : 0;
    return number == PLACE_CFA ? frame->cfa != 0
                               : number < REGISTERS && frame->registers.known >> number & 1;
}

/* The expressions of unwinding rules work on one value. */
static bool evaluate(struct walk *walk, const struct stack_frame *frame, const Dwarf_Op *operations,
                     size_t count, uint64_t *value)
{
    bool known = count > 0;
    for (const Dwarf_Op *operation = operations; known && operation < operations + count;
         operation++) {
        unsigned atom = operation->atom;
        if (atom == DW_OP_bregx || (atom >= DW_OP_breg0 && atom <= DW_OP_breg16)) {
            known = read_register(
                frame, atom == DW_OP_bregx ? operation->number : atom - DW_OP_breg0, value);
            *value += atom == DW_OP_bregx ? operation->number2 : operation->number;
        } else if (atom == DW_OP_call_frame_cfa) {
            *value = frame->cfa;
        } else if (atom == DW_OP_plus_uconst) {
            *value += operation->number;
        } else if (atom == DW_OP_deref) {
            *value = cache_word(&walk->cache, *value);
        } else {
            known = false;
        }
    }
    return known;
}

/*
 * Of a thread that sleeps, the frame pointer is not known. It lies above what the prologue has
 * reserved, if the return address is where that would put it.
 */
static void recover_frame_pointer(struct walk *walk, struct stack_frame *frame)
{
    struct lookup *lookup = &frame->module->lookup;
    Dwarf_Die *function = catalog_function_at(lookup, frame->pc - frame->module->module->bias);
    Dwarf_Addr entry;
    if (!function || dwarf_entrypc(function, &entry))
        return;
    uintptr_t pointer =
        frame->registers.values[REGISTER_SP] + calls_frame_bytes(lookup->image.main.elf, entry);
    if (walk_module_at(walk, cache_word(&walk->cache, pointer + sizeof pointer))) {
        frame->registers.values[REGISTER_BP] = pointer;
        frame->registers.known |= 1 << REGISTER_BP;
    }
}

/* Completes a frame, and gives its caller's registers. */
static bool step_out(struct walk *walk, struct stack_frame *frame, struct thread_registers *caller)
{
    frame->module = walk_module_at(walk, frame->pc);
    Dwarf_Frame *rules = frame->module ? catalog_frame_at(&frame->module->lookup,
                                                          frame->pc - frame->module->module->bias)
                                       : NULL;
    Dwarf_Op room[3], *operations;
    size_t count;
    uint64_t value = 0;
    bool has_rule = rules && !dwarf_frame_cfa(rules, &operations, &count) && count;
    if (has_rule && operations->atom == DW_OP_bregx && operations->number == REGISTER_BP &&
        !(frame->registers.known >> REGISTER_BP & 1))
        recover_frame_pointer(walk, frame);
    *caller = frame->registers;
    caller->known &= CALLEE_SAVED;
    if (has_rule && evaluate(walk, frame, operations, count, &value))
        frame->cfa = value;
    for (int number = 0; frame->cfa && number < REGISTERS; number++) {
        if (dwarf_frame_register(rules, number, room, &operations, &count) || !count)
            continue;
        caller->known &= ~(1U << number);
        if (evaluate(walk, frame, operations, count, &value)) {
            caller->values[number] = cache_word(&walk->cache, value);
            caller->known |= 1U << number;
        }
    }
    free(rules);
    caller->values[REGISTER_SP] = frame->cfa;
    caller->known |= 1 << REGISTER_SP;
    return frame->cfa && caller->known >> REGISTER_PC & 1;
}

/* ---- Variables */

static struct holder *holder_of(struct walk *walk, struct lookup *lookup, Dwarf_Die *variable)
{
    struct lvalue lvalue = lvalues_of_variable(variable);
    struct layout *layout =
        lvalue.type.addr ? layout_of(&walk->layouts, lookup, lvalue.type) : NULL;
    if (!layout)
        return NULL;
    void **slot = table_slot(&walk->pool, &walk->variables, &variable->addr, sizeof variable->addr);
    /* `this` says less than the object's type does. */
    const char *name = lvalue.name && strcmp(lvalue.name, "this") != 0 ? lvalue.name : NULL;
    return *slot = *slot ? *slot : walk_named_holder(walk, name, layout);
}

/* A variable in registers, or in parts, is put together. What is not to be had stays zero. */
static void follow_variable(struct walk *walk, const struct stack_frame *frame, struct place *parts,
                            size_t count)
{
    struct holder *holder = holder_of(walk, &frame->module->lookup, &parts->variable);
    if (!holder || !holder->layout->steps.count)
        return;
    uint64_t size = holder->layout->size, value;
    memset(walk->cache.scratch, 0, sizeof walk->cache.scratch);
    for (const struct place *part = parts; part < parts + count; part++) {
        uint64_t bytes = part->part_bytes ? part->part_bytes : size;
        if (!read_register(frame, part->base, &value))
            continue;
        value += (uint64_t)part->offset;
        value = part->indirect ? cache_word(&walk->cache, value) : value;
        if (part->kind == PLACE_MEMORY && !part->part_bytes) {
            walk_follow(walk, holder, value, 1);
            return;
        }
        if (part->part_offset < CACHE_SCRATCH_BYTES &&
            bytes <= CACHE_SCRATCH_BYTES - part->part_offset &&
            (part->kind == PLACE_MEMORY || bytes <= sizeof value))
            memmove(walk->cache.scratch + part->part_offset,
                    part->kind == PLACE_MEMORY ? cache_view(&walk->cache, value, bytes)
                                               : (const char *)&value,
                    bytes);
    }
    if (size <= CACHE_SCRATCH_BYTES)
        walk_follow(walk, holder, CACHE_SCRATCH, 1);
}

/* With `own`, those of the function itself; otherwise those of what is inlined there. */
static void follow_frame(struct walk *walk, const struct stack_frame *frame, bool own)
{
    uint64_t offset = frame->pc - frame->module->module->bias;
    Dwarf_Die *function = catalog_function_at(&frame->module->lookup, offset);
    place_list places =
        function ? places_in_function(&walk->pool, function, offset, offset + 1) : (place_list){0};
    for (size_t first = 0, end = 1; first < places.count; first = end++) {
        struct place *place = &places.items[first];
        while (end < places.count && places.items[end].variable.addr == place->variable.addr)
            end++;
        if (own == !place->depth)
            follow_variable(walk, frame, place, end - first);
    }
}

/* Most variables lead nowhere, which is quicker to see in their words than in their types. */
static bool may_lead_on(struct walk *walk, Dwarf_Die *variable, uintptr_t address)
{
    Dwarf_Die type;
    uint64_t size = entry_type(variable, &type) ? types_size(&type) : 0;
    if (!size || size >= BLOCK_LARGE_BYTES || address % sizeof address)
        return !size || size >= sizeof address;
    for (uint64_t at = 0; at + sizeof address <= size; at += sizeof address) {
        uintptr_t word = pointers_without_high_tag(cache_word(&walk->cache, address + at));
        if (blocks_at(&walk->blocks, word).state || walk_is_on_stack(walk, word))
            return true;
    }
    return false;
}

static void follow_static(struct walk *walk, struct walked_module *module,
                          struct catalog_item *variable)
{
    uintptr_t address = module->module->bias + variable->start;
    const struct region *region = regions_from(&walk->cache.pages.regions, address);
    if (region == walk->cache.pages.regions.items + walk->cache.pages.regions.count ||
        !region->rss_bytes || !may_lead_on(walk, &variable->entry, address))
        return;
    struct holder *holder = holder_of(walk, &module->lookup, &variable->entry);
    struct walked_block block =
        holder ? blocks_untaken_at(&walk->blocks, address) : (struct walked_block){0};
    if (!block.state || !walk_has_size(walk, &block, holder->layout->size)) {
        if (holder)
            walk_follow(walk, holder, address, 1);
        return;
    }
    struct layout *element = holder->layout;
    for (Dwarf_Die type; element && dwarf_tag(&element->entry) == DW_TAG_array_type &&
                         !element->is_library && entry_type(&element->entry, &type);)
        element = layout_of(&walk->layouts, &module->lookup, type);
    if (!element)
        return;
    holder->container = element == holder->layout ? NULL : &nested_array;
    holder->layout = element;
    walk_take(walk, holder, &block, address, walk_count(walk, &block, element->size));
}

/* A thread's control block starts with its own address, and glibc's has it again. */
static bool is_control_block(struct walk *walk, uintptr_t address)
{
    return address && cache_word(&walk->cache, address) == address &&
           cache_word(&walk->cache, address + 2 * sizeof address) == address;
}

/* That of any but the main thread lies above its stack. 0 if it is not found. */
static uintptr_t control_block_above(struct walk *walk, uintptr_t sp)
{
    const region_list *regions = &walk->examination->regions;
    const struct region *region = regions_from(regions, sp);
    if (region == regions->items + regions->count || region->kind == REGION_STACK)
        return 0;
    for (uintptr_t at = sp - sp % CONTROL_ALIGNMENT + CONTROL_ALIGNMENT;
         at < region->end && at - sp < SEARCHED_STACK_BYTES; at += CONTROL_ALIGNMENT)
        if (is_control_block(walk, at))
            return at;
    return 0;
}

/*
 * The executable's end just below the control block. Where a library's are is the loader's secret.
 */
static void follow_thread_variables(struct walk *walk, struct walked_module *module)
{
    GElf_Phdr segment = {0};
    const catalog_list *variables = catalog_thread_variables(&module->lookup);
    for (int i = 0; segment.p_type != PT_TLS; i++)
        if (!variables->count || !gelf_getphdr(module->lookup.image.main.elf, i, &segment))
            return;
    uint64_t below = segment.p_memsz + (-(segment.p_vaddr + segment.p_memsz) &
                                        (segment.p_align ? segment.p_align - 1 : 0));
    LIST(uintptr_t) controls = {0};
    *LIST_ADD(&walk->pool, controls) = walk->source->tables.main_thread;
    LIST_EACH (thread, walk->examination->threads)
        *LIST_ADD(&walk->pool, controls) = thread->thread_pointer;
    LIST_EACH (stack, walk->stacks)
        *LIST_ADD(&walk->pool, controls) = control_block_above(walk, stack->end);
    LIST_EACH (control, controls)
        for (size_t i = 0; i < variables->count && is_control_block(walk, *control); i++) {
            struct catalog_item *variable = &variables->items[i];
            struct holder *holder = holder_of(walk, &module->lookup, &variable->entry);
            if (holder && variable->start + holder->layout->size <= below)
                walk_follow(walk, holder, *control - below + variable->start, 1);
        }
}

/* The outermost variable that leads to a block is the likeliest to be what the user calls it. */
void roots_follow(struct walk *walk)
{
    LIST(struct stack_frame) frames = {0};
    LIST_EACH (thread, walk->examination->threads) {
        struct thread_registers registers = *thread;
        struct stack_extent *stack = NULL;
        for (bool more = true, is_first = true; more && frames.count < MOST_FRAMES;
             is_first = false) {
            struct stack_frame frame = {registers, .pc = registers.values[REGISTER_PC] - !is_first};
            more = step_out(walk, &frame, &registers);
            uintptr_t sp = frame.registers.values[REGISTER_SP];
            /* The library's own stack, and a handler's, may lie anywhere. */
            if (frame.cfa - sp < MOST_FRAME_BYTES) {
                if (!stack || stack->end != sp)
                    (stack = LIST_ADD(&walk->pool, walk->stacks))->start = sp;
                stack->end = frame.cfa;
            }
            if (frame.module && frame.module->lookup.image.dwarf)
                *LIST_ADD(&walk->pool, frames) = frame;
            more &= registers.values[REGISTER_SP] != frame.registers.values[REGISTER_SP] &&
                    ++walk->turns < 16 * MOST_FRAMES;
        }
    }
    LIST_EACH (module, walk->modules)
        if ((*module)->lookup.image.dwarf) {
            commons_take(walk, *module);
            LIST_EACH (variable, *catalog_variables(&(*module)->lookup))
                follow_static(walk, *module, variable);
        }
    LIST_EACH (module, walk->modules)
        if ((*module)->lookup.image.dwarf && (*module)->module->binary->executable)
            follow_thread_variables(walk, *module);
    for (int own = true; own >= false; own--)
        for (size_t i = frames.count; i--;)
            follow_frame(walk, &frames.items[i], own);
}
