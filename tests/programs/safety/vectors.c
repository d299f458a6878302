/* What a look at the registers takes of the host's stack, and that the widest ones survive it. */
#include <stdint.h>
#include <sys/platform/x86.h>
#include <ucontext.h>

#include "safety.h"

static volatile unsigned divisor = 3, quotient;

/* A thread's first division goes through C, with every register saved. */
static __attribute__((noinline)) void divide(void)
{
    quotient = 1000 / divisor;
}

static __attribute__((noinline)) void look(void)
{
    REDSPY_REGS();
}

static size_t stack_taken_by(void (*work)(void))
{
    static char stack[LARGE];
    ucontext_t here, there;
    memset(stack, 0x5a, sizeof stack);
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &here;
    makecontext(&there, work, 0);
    swapcontext(&here, &there);
    size_t untouched = 0;
    while (stack[untouched] == 0x5a)
        untouched++;
    return sizeof stack - untouched;
}

static void depths(void)
{
    SAY("%zu %zu\n", stack_taken_by(look), stack_taken_by(divide));
}

#define EACH_OF_8(line) ".irp n, 0,1,2,3,4,5,6,7\n" line "\n.endr\n"
#define EACH_OF_32(line)                                                                           \
    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,"  \
    "31\n" line "\n.endr\n"

static _Alignas(64) uint8_t pattern[8192];

static void check_avx512(void)
{
    uint8_t seen[33 * 64];
    __asm__ volatile(EACH_OF_32("vmovdqu64 64*\\n(%0), %%zmm\\n")
                         EACH_OF_8("kmovq 2048+8*\\n(%0), %%k\\n")
                     :
                     : "r"(pattern)
                     : "memory");
    look();
    divide();
    __asm__ volatile(EACH_OF_32("vmovdqu64 %%zmm\\n, 64*\\n(%0)")
                         EACH_OF_8("kmovq %%k\\n, 2048+8*\\n(%0)") "vzeroupper"
                     :
                     : "r"(seen)
                     : "memory");
    CHECK(memcmp(seen, pattern, sizeof seen) == 0);
}

static void check_tiles(void)
{
    struct {
        uint8_t palette, unused[15];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } shape = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    uint8_t seen[sizeof pattern];
    __asm__ volatile("ldtilecfg %0\n" EACH_OF_8("tileloadd 1024*\\n(%1,%2), %%tmm\\n")
                     :
                     : "m"(shape), "r"(pattern), "r"(64L)
                     : "memory");
    look();
    divide();
    __asm__ volatile(EACH_OF_8("tilestored %%tmm\\n, 1024*\\n(%0,%1)") "tilerelease"
                     :
                     : "r"(seen), "r"(64L)
                     : "memory");
    CHECK(memcmp(seen, pattern, sizeof seen) == 0);
}

static void check_all(void)
{
    enum { REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
    look();
    divide();
    for (int round = 0; round < 20; round++) {
        if (CPU_FEATURE_ACTIVE(AVX512BW))
            check_avx512();
        if (syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0)
            check_tiles();
    }
}

static void wide_registers(void)
{
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (uint8_t)(i * 7 + i / 251);
    crowd_stop(crowd_start(8, check_all));
}

CASES(CASE(depths), CASE(wide_registers))
