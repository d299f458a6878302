/* Every width and operand form of div and idiv, each run with the same list of divisors. */
#include <stdio.h>
#include <sys/mman.h>

#include "probes.h"

uint64_t global_divisor;
__thread uint64_t thread_divisor;

/* uint64_t name(uint64_t divisor, void *page_end) divides 100. */
#define FORM(name, body)                                                                           \
    uint64_t name(uint64_t, char *);                                                               \
    ASSEMBLY(name, "mov $100, %eax; xor %edx, %edx;" body "; add %rdx, %rax; ret")

FORM(div8, "div %dil");
FORM(div8_high, "mov %edi, %ecx; shl $8, %ecx; div %ch");
FORM(div16, "div %di");
FORM(div32, "div %edi");
FORM(div64, "mov %rdi, %r11; div %r11");
FORM(idiv8, "idiv %dil");
FORM(idiv16, "idiv %di");
FORM(idiv32, "mov %rdi, %rcx; idiv %ecx");
FORM(idiv64, "idiv %rdi");
FORM(div8_page_end, "mov %dil, -1(%rsi); divb -1(%rsi)");
FORM(idiv16_page_end, "mov %di, -2(%rsi); idivw -2(%rsi)");
FORM(div32_indexed, "mov %edi, -4(%rsi); mov $-1, %rcx; divl (%rsi,%rcx,4)");
FORM(div64_red_zone,
     "mov %rdi, -128(%rsp); mov %rdi, -8(%rsp); divq -8(%rsp); add -128(%rsp), %rax");
FORM(div64_rip_relative, "mov %rdi, global_divisor(%rip); divq global_divisor(%rip)");
FORM(div64_thread_local, "mov %rdi, %fs:thread_divisor@tpoff; divq %fs:thread_divisor@tpoff");

int main(void)
{
    static uint64_t (*const forms[])(uint64_t, char *) = {
        div8,
        div8_high,
        div16,
        div32,
        div64,
        idiv8,
        idiv16,
        idiv32,
        idiv64,
        div8_page_end,
        idiv16_page_end,
        div32_indexed,
        div64_red_zone,
        div64_rip_relative,
        div64_thread_local,
    };
    char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + 4096, 4096, PROT_NONE);
    for (size_t i = 0; i < sizeof forms / sizeof forms[0]; i++) {
        uint64_t sum = 0;
        for (int round = 0; round < 1000; round++) {
            sum += forms[i](0x100000004, pages + 4096); /* 4, unless all 64 bits count */
            for (int n = 0; n < 2; n++)
                sum += forms[i]((uint64_t)-128, pages + 4096);
            for (int n = 0; n < 3; n++)
                sum += forms[i](7, pages + 4096);
            for (int n = 0; n < 4; n++)
                sum += forms[i](16, pages + 4096);
        }
        printf("%lu\n", sum);
    }
    printf("%lu %lu\n", idiv64(1UL << 63, NULL), div64(1UL << 63, NULL));
}
