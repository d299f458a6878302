#include "base/stack.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "base/system.h"

enum { STACK_BYTES = 256 * 1024, KEPT_STACKS = 16 };

static _Atomic(char *) idle_stacks[KEPT_STACKS];

void stack_switch(void *argument, void (*work)(void *), char *top);

/* rbp holds the old stack pointer, so debuggers can still unwind into the caller. */
__asm__(".pushsection .text\n"
        ".type stack_switch, @function\n"
        "stack_switch:\n"
        "   .cfi_startproc\n"
        "   push %rbp\n"
        "   .cfi_def_cfa_offset 16\n"
        "   .cfi_offset rbp, -16\n"
        "   mov %rsp, %rbp\n"
        "   .cfi_def_cfa_register rbp\n"
        "   mov %rdx, %rsp\n"
        "   call *%rsi\n"
        "   leave\n"
        "   .cfi_def_cfa rsp, 8\n"
        "   ret\n"
        "   .cfi_endproc\n"
        ".size stack_switch, . - stack_switch\n"
        ".popsection");

static char *take_stack(void)
{
    for (int slot = 0; slot < KEPT_STACKS; slot++) {
        char *stack = idle_stacks[slot] ? atomic_exchange(&idle_stacks[slot], NULL) : NULL;
        if (stack)
            return stack;
    }
    char *stack = system_map(PAGE_BYTES + STACK_BYTES);
    if (stack)
        system_call(SYS_mprotect, stack, PAGE_BYTES, PROT_NONE);
    return stack;
}

static void return_stack(char *stack)
{
    for (int slot = 0; slot < KEPT_STACKS; slot++) {
        char *empty = NULL;
        if (atomic_compare_exchange_strong(&idle_stacks[slot], &empty, stack))
            return;
    }
    system_unmap(stack, PAGE_BYTES + STACK_BYTES);
}

bool stack_run(void (*work)(void *), void *argument)
{
    char *stack = take_stack();
    if (!stack)
        return false;
    stack_switch(argument, work, stack + PAGE_BYTES + STACK_BYTES);
    return_stack(stack);
    return true;
}
