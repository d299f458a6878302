#include "work/cpu.h"

#include <cpuid.h>
#include <string.h>
#include <xmmintrin.h>

enum { CARRY = 1, PARITY = 4, ZERO = 0x40, SIGN = 0x80 };
enum { DIRECTION_FLAG = 0x400, OVERFLOW_BIT = 11 };

/* The parts of an xsave image, and where the kernel says that a signal's frame has one. */
enum { PART_SSE = 1, PART_AVX, PART_MASKS = 5, PART_UPPER, PART_HIGH, PARTS };
enum { MAGIC_OFFSET = 464, MAGIC = 0x46505853, HEADER_OFFSET = 512 };

enum word { ALWAYS, BASIC_ECX, LEAF7_EBX, LEAF7_ECX, EXTENDED_ECX, WORDS };
enum state { NEEDS_SSE, NEEDS_AVX, NEEDS_AVX512 };

/* A name that ends in '_' stands for all widths. */
static const struct {
    const char *name;
    enum word word;
    uint32_t bits;
    enum state state;
} sets[] = {
    {"I86", ALWAYS, 0, NEEDS_SSE},
    {"I186", ALWAYS, 0, NEEDS_SSE},
    {"I386", ALWAYS, 0, NEEDS_SSE},
    {"I486REAL", ALWAYS, 0, NEEDS_SSE},
    {"LONGMODE", ALWAYS, 0, NEEDS_SSE},
    {"CMOV", ALWAYS, 0, NEEDS_SSE},
    {"SSE", ALWAYS, 0, NEEDS_SSE},
    {"SSE2", ALWAYS, 0, NEEDS_SSE},
    {"SSEMXCSR", ALWAYS, 0, NEEDS_SSE},
    {"LAHF", EXTENDED_ECX, bit_LAHF_LM, NEEDS_SSE},
    {"SSE3", BASIC_ECX, bit_SSE3, NEEDS_SSE},
    {"SSSE3", BASIC_ECX, bit_SSSE3, NEEDS_SSE},
    {"SSE4", BASIC_ECX, bit_SSE4_1 | bit_SSE4_2, NEEDS_SSE},
    {"SSE42", BASIC_ECX, bit_SSE4_2, NEEDS_SSE},
    {"POPCNT", BASIC_ECX, bit_POPCNT, NEEDS_SSE},
    {"MOVBE", BASIC_ECX, bit_MOVBE, NEEDS_SSE},
    {"AES", BASIC_ECX, bit_AES, NEEDS_SSE},
    {"PCLMULQDQ", BASIC_ECX, bit_PCLMUL, NEEDS_SSE},
    {"LZCNT", EXTENDED_ECX, bit_LZCNT, NEEDS_SSE},
    {"BMI1", LEAF7_EBX, bit_BMI, NEEDS_SSE},
    {"BMI2", LEAF7_EBX, bit_BMI2, NEEDS_SSE},
    {"ADOX_ADCX", LEAF7_EBX, bit_ADX, NEEDS_SSE},
    {"SHA", LEAF7_EBX, bit_SHA, NEEDS_SSE},
    {"AVX", BASIC_ECX, bit_AVX, NEEDS_AVX},
    {"FMA", BASIC_ECX, bit_FMA, NEEDS_AVX},
    {"F16C", BASIC_ECX, bit_F16C, NEEDS_AVX},
    {"AVX2", LEAF7_EBX, bit_AVX2, NEEDS_AVX},
    {"AVX512F_", ALWAYS, 0, NEEDS_AVX512},
    {"AVX512BW_", ALWAYS, 0, NEEDS_AVX512},
    {"AVX512DQ_", LEAF7_EBX, bit_AVX512DQ, NEEDS_AVX512},
    {"AVX512CD_", LEAF7_EBX, bit_AVX512CD, NEEDS_AVX512},
    {"AVX512_VBMI_", LEAF7_ECX, bit_AVX512VBMI, NEEDS_AVX512},
    {"AVX512_VNNI_", LEAF7_ECX, bit_AVX512VNNI, NEEDS_AVX512},
};

static struct {
    bool known;
    uint32_t words[WORDS], offsets[PARTS];
    enum state state;
} processor;

/* Once: in a virtual machine, cpuid is slow. */
static void ask_processor(void)
{
    enum { AVX_PARTS = 0x06, AVX512_PARTS = 0xe6 };
    const uint32_t avx512 = bit_AVX512F | bit_AVX512BW | (uint32_t)bit_AVX512VL;
    uint32_t a, b, c, d, enabled = 0, *words = processor.words;
    if (processor.known)
        return;
    processor.known = true;
    __get_cpuid(1, &a, &b, &words[BASIC_ECX], &d);
    __get_cpuid_count(7, 0, &a, &words[LEAF7_EBX], &words[LEAF7_ECX], &d);
    __get_cpuid(0x80000001, &a, &b, &words[EXTENDED_ECX], &d);
    if (words[BASIC_ECX] & bit_OSXSAVE)
        __asm__ volatile("xgetbv" : "=a"(enabled), "=d"(d) : "c"(0));
    if (!(~enabled & AVX_PARTS) && (words[BASIC_ECX] & bit_AVX))
        processor.state =
            (~enabled & AVX512_PARTS) || (~words[LEAF7_EBX] & avx512) ? NEEDS_AVX : NEEDS_AVX512;
    for (unsigned part = PART_AVX; part < PARTS; part++)
        if (enabled >> part & 1)
            __get_cpuid_count(0xd, part, &a, &processor.offsets[part], &c, &d);
}

bool cpu_runs(const char *set)
{
    ask_processor();
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        size_t length = strlen(sets[i].name);
        if (!strncmp(set, sets[i].name, length + (sets[i].name[length - 1] != '_')))
            return sets[i].state <= processor.state &&
                   !(~processor.words[sets[i].word] & sets[i].bits);
    }
    return false;
}

static void load_lanes(struct cpu *cpu, const uint8_t *from, size_t first, size_t at, size_t bytes)
{
    for (size_t i = 0; i < 16; i++)
        memcpy(cpu->vectors[first + i] + at, from + i * bytes, bytes);
}

static void load_vectors(struct cpu *cpu, const struct _libc_fpstate *state)
{
    const uint8_t *image = (const uint8_t *)state;
    const uint32_t *offsets = processor.offsets;
    uint32_t magic, present = 1 << PART_SSE; /* a part that is absent is all zeros */
    memcpy(&magic, image + MAGIC_OFFSET, sizeof magic);
    if (magic == MAGIC)
        memcpy(&present, image + HEADER_OFFSET, sizeof present);
    memset(cpu->vectors, 0, sizeof cpu->vectors);
    memset(cpu->masks, 0, sizeof cpu->masks);
    if (present >> PART_SSE & 1)
        load_lanes(cpu, (const uint8_t *)state->_xmm, 0, 0, 16);
    if (present >> PART_AVX & 1)
        load_lanes(cpu, image + offsets[PART_AVX], 0, 16, 16);
    if (present >> PART_UPPER & 1)
        load_lanes(cpu, image + offsets[PART_UPPER], 0, 32, 32);
    if (present >> PART_HIGH & 1)
        load_lanes(cpu, image + offsets[PART_HIGH], 16, 0, 64);
    if (present >> PART_MASKS & 1)
        memcpy(cpu->masks, image + offsets[PART_MASKS], sizeof cpu->masks);
}

void cpu_set_rounding(uint32_t mxcsr)
{
    enum { MODES = 0xe040, ALL_MASKED = 0x1f80 };
    _mm_setcsr((mxcsr & MODES) | ALL_MASKED);
}

bool cpu_load(struct cpu *cpu, const ucontext_t *context)
{
    enum { LONG_MODE_CODE = 0x33 };
    static const int order[GENERAL_REGISTERS] = {
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    };
    const greg_t *registers = context->uc_mcontext.gregs;
    if ((registers[REG_EFL] & (TRAP_FLAG | DIRECTION_FLAG)) || !context->uc_mcontext.fpregs ||
        (uint16_t)registers[REG_CSGSFS] != LONG_MODE_CODE || !cpu_runs("LAHF"))
        return false;
    for (size_t i = 0; i < GENERAL_REGISTERS; i++)
        cpu->general[i] = (uint64_t)registers[order[i]];
    cpu->ip = (uintptr_t)registers[REG_RIP];
    cpu->flags = (uint8_t)registers[REG_EFL];
    cpu->overflow = registers[REG_EFL] >> OVERFLOW_BIT & 1;
    load_vectors(cpu, context->uc_mcontext.fpregs);
    cpu_set_rounding(context->uc_mcontext.fpregs->mxcsr);
    return true;
}

bool cpu_meets(const struct cpu *cpu, unsigned condition)
{
    static const uint8_t tested[] = {0, CARRY, ZERO, CARRY | ZERO, SIGN, PARITY, 0, ZERO};
    unsigned test = condition / 2;
    bool less = !(cpu->flags & SIGN) != !cpu->overflow;
    bool holds = (cpu->flags & tested[test]) || (test == 0 && cpu->overflow) || (test >= 6 && less);
    return holds != (condition & 1);
}
