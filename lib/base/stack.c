#include "base/stack.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "base/system.h"

enum { STACK_BYTES = 256 * 1024, KEPT_STACKS = 16 };

static _Atomic(char *) idle_stacks[KEPT_STACKS];

HIDDEN void stack_switch(void *argument, void (*work)(void *), char *top);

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
