/*
 * The follower against the processor. Random bytes that the follower accepts are strung into
 * sequences, which run both ways from the same random state: registers, flags, vectors, masks and
 * memory must come out the same. Each instruction is single-stepped, so that
 * the kernel's own image of the registers is the reference.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "probes/decoder_full.h"
#include "unit/tap.h"
#include "work/follower.h"
#include "work/overlay.h"

enum { DATA_BYTES = 4096, SEQUENCE = 24 };
enum { ARITHMETIC_FLAGS = 0x8d5, OVERFLOW = 0x800 };

static const int general[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                              REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                              REG_R12, REG_R13, REG_R14, REG_R15};

static uint64_t seed;
static uint8_t *code, *data, expected[DATA_BYTES];
static struct cpu *cpu, native;
static greg_t way_back[NGREG];
static unsigned long sequences_left, compared, refused, mismatches, by_kind[4];
static unsigned char mnemonics[ZYDIS_MNEMONIC_MAX_VALUE + 1];
static unsigned position, undefined_flags;
static uintptr_t next_ip;
static bool repeats;

static uint8_t random_byte(void)
{
    return (uint8_t)next_random(&seed);
}

static void make_instruction(void)
{
    static const uint8_t prefixes[] = {0x66, 0xf2, 0xf3, 0x66, 0xf0, 0x64};
    static const uint8_t escapes[] = {0xc5, 0xc4, 0xc4, 0x62, 0x62, 0x62};
    uint8_t *at = code, style = random_byte() % 16;
    for (size_t i = 0; i < INSTRUCTION_MAX_BYTES; i++)
        code[i] = i > 4 && random_byte() % 2 ? 0 : random_byte();
    if (style < sizeof escapes) {
        code[0] = escapes[style];
        if (style)
            code[1] = (uint8_t)((code[1] & (style < 3 ? 0xe0 : 0xf0)) | (1 + random_byte() % 3));
        if (style >= 3 || random_byte() % 2) /* many forms have no third register */
            code[style ? 2 : 1] |= (style >= 3 ? 4 : 0) | (random_byte() % 2 ? 0x78 : 0);
        return;
    }
    if (random_byte() % 2)
        *at++ = prefixes[random_byte() % sizeof prefixes];
    if (random_byte() % 2)
        *at++ = 0x40 | random_byte() % 16;
    if (style < 11)
        *at++ = 0x0f;
    if (style == 6)
        *at = random_byte() % 2 ? 0x38 : 0x3a;
}

/* Points the registers that make up its addresses at the data. */
static void aim(const struct copy *copy)
{
    uint64_t *registers = cpu->general;
    uintptr_t target = (uintptr_t)data + 960 + (random_byte() % 2 ? 64 : random_byte());
    if (copy->action >= ACTION_CALL && copy->action <= ACTION_LEAVE)
        registers[RSP] = registers[RBP] = target + 512;
    if (copy->action == ACTION_FILL || copy->action == ACTION_MOVE) {
        registers[RDI] = target;
        registers[RSI] = target + 128 - random_byte();
        registers[RCX] = random_byte() / 2;
    }
    if (copy->action == ACTION_DIVIDE)
        registers[RDX] = -(uint64_t)(random_byte() % 2);
    if ((copy->loads || copy->stores) && copy->base != NO_REGISTER)
        registers[copy->base] = target - copy->displacement - registers[copy->index] * copy->scale -
                                (copy->is_thread_local ? (uintptr_t)__builtin_thread_pointer() : 0);
}

static bool is_in_data(const struct access *access)
{
    return !access->bytes || access->address - (uintptr_t)data <= DATA_BYTES - VECTOR_BYTES;
}

/* Has the follower run a new instruction, and sets the thread up to do the same. */
static bool try_instruction(ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    make_instruction();
    follower_begin();
    cpu->ip = (uintptr_t)code;
    struct step step = {.copy = follower_look()};
    if (step.copy->action < ACTION_NOTHING || step.copy->action == ACTION_SET_ROUNDING)
        return false;
    struct cpu before = *cpu;
    aim(step.copy);
    for (size_t i = 0; i < GENERAL_REGISTERS; i++)
        registers[general[i]] = (greg_t)cpu->general[i];
    bool ran;
    do
        ran = follower_step(&step) && is_in_data(&step.load) && is_in_data(&step.store);
    while (ran && step.copy->repeats && cpu->ip == (uintptr_t)code);
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    decoder_decode_full(code, INSTRUCTION_MAX_BYTES, &decoded, operands);
    /* The sticky flags of MXCSR are not followed. */
    if (!ran || strstr(decoder_mnemonic(&decoded), "mxcsr") || cpu->ip >> 47) {
        *cpu = before;
        return false;
    }
    overlay_read(expected, (uintptr_t)data, DATA_BYTES);
    undefined_flags = decoded.cpu_flags ? decoded.cpu_flags->undefined : 0;
    mnemonics[decoded.mnemonic] |= 1;
    by_kind[decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX
                ? 2
                : decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX]++;
    by_kind[3] += step.load.bytes || step.store.bytes;
    repeats = step.copy->repeats;
    next_ip = cpu->ip;
    registers[REG_RIP] = (greg_t)code;
    registers[REG_EFL] |= TRAP_FLAG;
    return true;
}

static unsigned flags_of(const struct cpu *one)
{
    return (one->flags | (one->overflow ? OVERFLOW : 0U)) & ARITHMETIC_FLAGS & ~undefined_flags;
}

static void note_mismatch(const char *part)
{
    if (mismatches++ >= 20)
        return;
    printf("# %s differ after", part);
    for (size_t i = 0; i < INSTRUCTION_MAX_BYTES; i++)
        printf(" %02x", code[i]);
    putchar('\n');
}

static void compare(void)
{
    const char *part = native.ip != next_ip                                          ? "ip"
                       : memcmp(native.general, cpu->general, sizeof native.general) ? "registers"
                       : memcmp(native.vectors, cpu->vectors, sizeof native.vectors) ? "vectors"
                       : memcmp(native.masks, cpu->masks, sizeof native.masks)       ? "masks"
                       : flags_of(&native) != flags_of(cpu)                          ? "flags"
                       : memcmp(data, expected, DATA_BYTES)                          ? "memory"
                                                                                     : NULL;
    compared++;
    if (part)
        note_mismatch(part);
    position = part ? SEQUENCE : position + 1;
    cpu->flags = native.flags; /* for those that were undefined */
    cpu->overflow = native.overflow;
}

static void begin_sequence(ucontext_t *context)
{
    for (size_t i = 0; i < DATA_BYTES; i++)
        data[i] = random_byte() % 4 ? random_byte() : 0;
    for (size_t i = 0; i < GENERAL_REGISTERS; i++)
        context->uc_mcontext.gregs[general[i]] = (greg_t)(next_random(&seed) >> random_byte() % 64);
    memcpy(context->uc_mcontext.fpregs->_xmm, data, sizeof context->uc_mcontext.fpregs->_xmm);
    context->uc_mcontext.fpregs->mxcsr = 0x1f80 | (random_byte() % 8U) << 13;
    cpu_load(cpu, context);
    position = 0;
}

/*
 * Only the first trap is a breakpoint. A fault is one of alignment, which the follower lets pass.
 */
static void on_signal(int number, siginfo_t *info, void *argument)
{
    ucontext_t *context = argument;
    greg_t *registers = context->uc_mcontext.gregs;
    if (number == SIGTRAP && next_ip && repeats && registers[REG_RIP] == (greg_t)code)
        return;
    registers[REG_EFL] &= ~TRAP_FLAG;
    cpu_load(&native, context);
    if (!next_ip)
        memcpy(way_back, registers, sizeof way_back);
    if (number == SIGILL || (number == SIGSEGV && info->si_code != SI_KERNEL))
        note_mismatch("faults");
    if (number == SIGTRAP && next_ip) {
        compare();
    } else {
        refused++;
        position = SEQUENCE;
    }
    if (position == SEQUENCE && !sequences_left--) {
        memcpy(registers, way_back, sizeof way_back);
        return;
    }
    if (position == SEQUENCE)
        begin_sequence(context);
    while (!try_instruction(context) || !next_ip)
        continue;
}

int main(int count, char **arguments)
{
    static char stack[1 << 18];
    seed = count > 1 ? strtoull(arguments[1], NULL, 0) : 1;
    sequences_left = count > 2 ? strtoul(arguments[2], NULL, 0) : 2500;
    code = mmap(NULL, 2 * DATA_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    data = code + DATA_BYTES;
    cpu = decoder_load() ? NULL : follower_start(64);
    if (!ok(cpu, "the follower starts"))
        return done_testing();
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGTRAP, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGILL, &action, NULL);
    __asm__ volatile("int3" ::
                         : "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
                           "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
    unsigned distinct = 0;
    for (size_t i = 0; i < sizeof mnemonics; i++)
        distinct += mnemonics[i];
    ok(!mismatches, "%lu instructions agree; %lu do not, and %lu fault", compared - mismatches,
       mismatches, refused - 1);
    ok(distinct > 250 && by_kind[3] > compared / 4 && (by_kind[1] || !cpu_runs("AVX")) &&
           (by_kind[2] || !cpu_runs("AVX512F_")),
       "%u mnemonics: %lu legacy, %lu VEX, %lu EVEX, %lu with memory", distinct, by_kind[0],
       by_kind[1], by_kind[2], by_kind[3]);
    return done_testing();
}
