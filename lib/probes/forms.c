/*
 * A form's number is made of: one prefix of 66, F2 and F3, or none; REX and its W bit; the escape
 * 0F; the opcode; and the next byte's register and way of addressing, whether or not that is a
 * ModRM byte. Instructions that depend on more than that are never kept.
 */
#include "probes/forms.h"

#include <stdatomic.h>
#include <string.h>

#include "base/system.h"
#include "probes/decoder.h"

enum { PREFIXES = 4, REXES = 3, OPCODES = 2 * 256, REGISTERS = 8, ADDRESSINGS = 9, ESCAPED = 256 };
enum { FORMS = PREFIXES * REXES * OPCODES * REGISTERS * ADDRESSINGS };

/* A program touches a small part of each. */
static _Atomic struct form *forms;
static _Atomic struct outline *outlines;
static forms_source *source;
static uint8_t operands_by_modrm[256];
_Static_assert(OPERATION_SYSTEM_CALL < 8, "an outline holds the last operation");
_Static_assert(sizeof *forms == sizeof(uint64_t) && sizeof *outlines == 1, "lock-free");

bool forms_start(forms_source *from)
{
    /* By mod and r/m. 2 is for a SIB byte without a base, and 3 is relative to ip. */
    static const uint8_t addressings[4][8] = {{0, 0, 0, 0, 1, 3, 0, 0},
                                              {4, 4, 4, 4, 5, 4, 4, 4},
                                              {6, 6, 6, 6, 7, 6, 6, 6},
                                              {8, 8, 8, 8, 8, 8, 8, 8}};
    for (unsigned modrm = 0; modrm < COUNT_OF(operands_by_modrm); modrm++)
        operands_by_modrm[modrm] =
            (uint8_t)((modrm >> 3 & 7) * ADDRESSINGS + addressings[modrm >> 6][modrm & 7]);
    source = from;
    forms = system_map(sizeof *forms * FORMS);
    outlines = system_map(sizeof *outlines * FORMS);
    return forms && outlines;
}

enum { HEAD_BYTES = 6 };

struct head {
    unsigned prefix, rex, opcode, modrm, sib;
};

ALWAYS_INLINE struct head head_of(const uint8_t *code)
{
    static const uint8_t prefixes[256] = {[0x66] = 1, [0xf2] = 2, [0xf3] = 3};
    unsigned prefix = 0;
    if (unlikely(prefixes[*code]))
        prefix = prefixes[*code++];
    unsigned has_rex = (*code & 0xf0) == 0x40, rex = has_rex + (has_rex & *code >> 3);
    code += has_rex;
    unsigned escapes = *code == 0x0f;
    code += escapes;
    return (struct head){prefix, rex, escapes * ESCAPED + code[0], code[1], code[2]};
}

ALWAYS_INLINE size_t number_of(struct head head)
{
    enum { NO_BASE = 5 };
    size_t operands = operands_by_modrm[head.modrm];
    operands += ((head.modrm & 0xc7) == 4) & ((head.sib & 7) == NO_BASE);
    size_t opcode = (head.prefix * REXES + head.rex) * OPCODES + head.opcode;
    return opcode * REGISTERS * ADDRESSINGS + operands;
}

static bool is_told_by_number(struct head head)
{
    static const uint8_t prefixes_and_escapes[] = {0x26, 0x2e, 0x36, 0x3e, 0x62, 0x64, 0x65, 0x66,
                                                   0x67, 0x8f, 0xc4, 0xc5, 0xd5, 0xf0, 0xf2, 0xf3};
    /* After 0F: further escapes, groups that r/m selects from, and registers that may not exist. */
    static const uint8_t irregular[] = {0x01, 0x0f, 0x1a, 0x1b, 0x1e, 0x20, 0x21, 0x22,
                                        0x23, 0x38, 0x3a, 0xa6, 0xa7, 0xae, 0xc7};
    unsigned opcode = head.opcode;
    if (opcode >= ESCAPED)
        return !memchr(irregular, (int)opcode - ESCAPED, sizeof irregular);
    bool is_rex = (opcode & 0xf0) == 0x40, is_x87 = (opcode & 0xf8) == 0xd8 && head.modrm >= 0xc0;
    bool is_transaction = (opcode | 1) == 0xc7 && head.modrm >= 0xf8;
    bool may_exchange = opcode == 0x90 && head.rex;
    return !is_rex && !is_x87 && !is_transaction && !may_exchange &&
           !memchr(prefixes_and_escapes, (int)opcode, sizeof prefixes_and_escapes);
}

static NOINLINE struct form learn(const uint8_t *code, size_t available)
{
    struct head head = head_of(code);
    struct form form = source(code, available);
    form.is_known = (form.length || available >= INSTRUCTION_MAX_BYTES) && is_told_by_number(head);
    if (form.is_known)
        atomic_store_explicit(&forms[number_of(head)], form, memory_order_relaxed);
    return form;
}

struct form forms_get(const uint8_t *code, size_t available)
{
    if (unlikely(available < HEAD_BYTES))
        return source(code, available);
    struct form form = atomic_load_explicit(&forms[number_of(head_of(code))], memory_order_relaxed);
    return likely(form.is_known && form.length <= available) ? form : learn(code, available);
}

static NOINLINE struct outline learn_outline(const uint8_t *code, size_t available)
{
    struct form form = forms_get(code, available);
    struct outline outline = {form.length, form.operation & 7U, form.is_known};
    if (form.is_known)
        atomic_store_explicit(&outlines[number_of(head_of(code))], outline, memory_order_relaxed);
    return outline;
}

struct outline forms_outline(const uint8_t *code, size_t available)
{
    if (unlikely(available < HEAD_BYTES))
        return learn_outline(code, available);
    struct outline outline =
        atomic_load_explicit(&outlines[number_of(head_of(code))], memory_order_relaxed);
    return likely(outline.is_known && outline.length <= available) ? outline
                                                                   : learn_outline(code, available);
}
