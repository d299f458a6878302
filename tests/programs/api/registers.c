/*
 * Loads known values into every register, calls redspy, and stores them all again. Each scene has
 * a function of its own, to name its context. Prints what a scene found changed.
 */
#include <stdio.h>
#include <string.h>

#include <redspy.h>

struct state {
    unsigned long general[16], flags, red_zone[16];
    unsigned long simd[16][4];
    long double x87[8];
    unsigned mxcsr;
    unsigned short x87_control;
};

static struct state loaded __attribute__((used)), stored __attribute__((used));
static int x87_depth __attribute__((used));

_Static_assert(offsetof(struct state, simd) == 264 && offsetof(struct state, x87) == 784 &&
                   offsetof(struct state, mxcsr) == 912,
               "the assembly below has these offsets");

/* clang-format off */
#define EACH_GENERAL(line) \
    ".set at, 0\n.irp r, rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15\n" \
    ".ifnc \\r,rsp\n" line "\n.endif\n.set at, at + 8\n.endr\n"
#define EACH_OF_16(line) ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" line "\n.endr\n"

/* Naked, and so a leaf to the compiler; rbp is loaded too, so the frame is described by rsp. */
#define SCENE(name, call) \
    __attribute__((naked, noinline)) static void name(void) \
    { \
        __asm__(".irp r, rbx,rbp,r12,r13,r14,r15,rax\npush %\\r\n.cfi_adjust_cfa_offset 8\n.endr\n" \
                "fninit\nmov x87_depth(%rip), %ecx\nlea loaded+784(%rip), %rax\n" \
                "1: jrcxz 2f\nfldt (%rax)\nadd $16, %rax\ndec %ecx\njmp 1b\n2:\n" \
                "ldmxcsr loaded+912(%rip)\nfldcw loaded+916(%rip)\n" \
                EACH_OF_16("vmovdqu loaded+264+32*\\n(%rip), %ymm\\n") \
                "push loaded+128(%rip)\npopf\n" \
                EACH_OF_16("mov loaded+136+8*\\n(%rip), %rax\nmov %rax, -128+8*\\n(%rsp)") \
                EACH_GENERAL("mov loaded+at(%rip), %\\r")); \
        call; \
        __asm__(EACH_GENERAL("mov %\\r, stored+at(%rip)") \
                EACH_OF_16("mov -128+8*\\n(%rsp), %rax\nmov %rax, stored+136+8*\\n(%rip)") \
                "pushf\npop stored+128(%rip)\ncld\n" \
                EACH_OF_16("vmovdqu %ymm\\n, stored+264+32*\\n(%rip)") \
                "stmxcsr stored+912(%rip)\nfnstcw stored+916(%rip)\n" \
                "mov x87_depth(%rip), %ecx\nlea stored+784(%rip), %rax\nshl $4, %ecx\n" \
                "1: jrcxz 2f\nsub $16, %ecx\nfstpt (%rax,%rcx)\njmp 1b\n2:\n" \
                "fninit\nmovl $0x1f80, (%rsp)\nldmxcsr (%rsp)\nvzeroupper\n" \
                ".irp r, rax,r15,r14,r13,r12,rbp,rbx\npop %\\r\n.cfi_adjust_cfa_offset -8\n.endr\n" \
                "ret"); \
    }
/* clang-format on */

SCENE(all_different, REDSPY_REGS())
SCENE(upper_halves, REDSPY_REGS())
SCENE(high_registers, REDSPY_REGS())
SCENE(loaded_x87, REDSPY_REGS())
SCENE(changing, REDSPY_REGS())
SCENE(plain_call, __asm__("call *Analyze_regs@GOTPCREL(%rip)"))

static void load_different_values(void)
{
    /* Carry, zero, sign, direction and overflow; rounding up, with every trap on. */
    loaded = (struct state){.flags = 0xec3, .mxcsr = 0x4000, .x87_control = 0xb7f};
    for (unsigned long i = 0; i < 16; i++) {
        loaded.general[i] = i == 4 ? 0 : 100 + i;
        loaded.red_zone[i] = 200 + i;
        loaded.simd[i][0] = 300 + i;
    }
    x87_depth = 0;
}

static void play(const char *name, void (*scene)(void))
{
    memset(&stored, 0, sizeof stored);
    scene();
    if (scene == plain_call) /* a call may use the red zone */
        memcpy(stored.red_zone, loaded.red_zone, sizeof loaded.red_zone);
    for (int i = 0; i < x87_depth; i++)
        if (stored.x87[i] != loaded.x87[i])
            printf("%s changed st%d\n", name, i);
    if (memcmp(&stored, &loaded, offsetof(struct state, simd) + sizeof loaded.simd) != 0 ||
        stored.mxcsr != loaded.mxcsr || stored.x87_control != loaded.x87_control)
        printf("%s changed the state\n", name);
    load_different_values();
}

#define PLAY(scene) play(#scene, scene)

int main(void)
{
    load_different_values();
    PLAY(all_different);

    for (unsigned long i = 0; i < 16; i++) {
        loaded.simd[i][0] = 7;
        loaded.simd[i][3] = i / 4;
    }
    PLAY(upper_halves);

    for (int i = 0; i < 8; i++)
        loaded.simd[i][0] = 7;
    loaded.general[10] = loaded.general[11] = loaded.general[0];
    PLAY(high_registers);

    for (x87_depth = 0; x87_depth < 7; x87_depth++)
        loaded.x87[x87_depth] = x87_depth < 3 ? 1.5L : x87_depth;
    PLAY(loaded_x87);

    for (int call = 0; call < 1000; call++) {
        loaded.general[1] = loaded.general[2] = 1;
        loaded.general[3] = call % 2 ? 1 : 2;
        PLAY(changing);
    }

    loaded.general[5] = loaded.general[15];
    PLAY(plain_call);
}
