/*
 * The opcodes that are wanted turn up every 500 bytes or so, nearly always inside something else.
 * x86 cannot be decoded backwards, but one of any 15 bytes in a row starts an instruction, and
 * readings from all of them soon fall into step. So a few dozen bytes settle each suspect.
 */
#include "probes/skim.h"

#include <emmintrin.h>

enum { LANES = sizeof(__m128i), SUSPECT_BYTES = 3 };

/*
 * Whether that could be the opcode of div or idiv, mfence, syscall, or an add or or on the stack.
 */
static bool is_suspect(const uint8_t *code, size_t available)
{
    return available >= 2 &&
           (((code[0] & 0xfe) == 0xf6 && (code[1] & 0x30) == 0x30) ||
            (code[0] == 0xae && (code[1] & 0xf8) == 0xf0) || (code[0] == 0x0f && code[1] == 0x05) ||
            ((code[0] & 0xfc) == 0x80 && (code[1] & 0x37) == 0x04 && available >= 3 &&
             (code[2] & 0x3f) == 0x24));
}

static __m128i match(const uint8_t *code, uint8_t mask, uint8_t value)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)code);
    return _mm_cmpeq_epi8(bytes & _mm_set1_epi8((char)mask), _mm_set1_epi8((char)value));
}

/* The same, with a bit for each lane. */
ALWAYS_INLINE unsigned suspects_among(const uint8_t *code)
{
    return (unsigned)_mm_movemask_epi8(
        (match(code, 0xfe, 0xf6) & match(code + 1, 0x30, 0x30)) |
        (match(code, 0xff, 0xae) & match(code + 1, 0xf8, 0xf0)) |
        (match(code, 0xff, 0x0f) & match(code + 1, 0xff, 0x05)) |
        (match(code, 0xfc, 0x80) & match(code + 1, 0x37, 0x04) & match(code + 2, 0x3f, 0x24)));
}

static uintptr_t next_suspect(uintptr_t at, uintptr_t end)
{
    enum { READ_BYTES = LANES + SUSPECT_BYTES - 1 };
    uintptr_t first = at;
    for (; at + READ_BYTES <= end; at += LANES) {
        unsigned suspects = suspects_among((const uint8_t *)at);
        if (suspects)
            return at + (unsigned)__builtin_ctz(suspects);
    }
    if (at > first && !suspects_among((const uint8_t *)end - READ_BYTES))
        at = end - READ_BYTES + LANES;
    while (at < end && !is_suspect((const uint8_t *)at, end - at))
        at++;
    return at;
}

/* Every way to read the code up to here: an instruction starts at `at` plus one of the set bits. */
struct readings {
    uintptr_t at;
    uint32_t starts;
};

static struct outline outline_at(uintptr_t address, uintptr_t end)
{
    return forms_outline((const uint8_t *)address, end - address);
}

/* Those that begin at any of the 15 bytes before `at`. These do not wait for each other. */
static struct readings readings_at(uintptr_t at, uintptr_t end)
{
    uint32_t starts = 0;
    for (unsigned back = 1; back <= INSTRUCTION_MAX_BYTES; back++)
        starts |= 1U << outline_at(at - back, end).length >> back;
    return (struct readings){at, starts};
}

enum answer { NO, PERHAPS, YES };

/* Whether an instruction with one of the operations holds the suspect. */
static enum answer judge(struct readings readings, uintptr_t suspect, uintptr_t end,
                         unsigned operations)
{
    uintptr_t at = readings.at;
    for (uint32_t starts = readings.starts; starts;) {
        at += (unsigned)__builtin_ctz(starts);
        starts >>= __builtin_ctz(starts);
        if (at > suspect)
            return NO;
        struct outline outline = outline_at(at, end);
        if (at + outline.length > suspect && (operations & OPERATION_BIT(outline.operation)))
            return starts == 1 ? YES : PERHAPS;
        starts = (starts | 1U << outline.length) & ~1U;
    }
    return PERHAPS; /* none is valid */
}

bool skim_finds(uintptr_t start, uintptr_t end, unsigned operations)
{
    for (uintptr_t suspect = start; (suspect = next_suspect(suspect, end)) < end; suspect++) {
        enum answer answer = PERHAPS;
        for (size_t run_up = INSTRUCTION_MAX_BYTES; answer == PERHAPS; run_up *= 4) {
            if (suspect - start < run_up + 2 * INSTRUCTION_MAX_BYTES)
                answer = judge((struct readings){start, 1}, suspect, end, operations) ? YES : NO;
            else
                answer = judge(readings_at(suspect - run_up, end), suspect, end, operations);
        }
        if (answer == YES)
            return true;
    }
    return false;
}
