/* Blocks allocated in places that are hard to unwind from. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include <redspy.h>

extern void *early_block;
static void *volatile from_handler;

static void handler(int number)
{
    from_handler = calloc((size_t)number, 5000); /* NOLINT: this is what is being tested */
}

__attribute__((noinline)) static void *realigned(size_t bytes)
{
    _Alignas(64) volatile char aligned[64];
    volatile char *variable = alloca(bytes);
    aligned[0] = variable[0] = 0;
    void *block = calloc(1, bytes);
    return aligned[0] ? NULL : block;
}

__attribute__((noinline)) static void *nested(int depth)
{
    void *volatile block = depth ? nested(depth - 1) : calloc(1, 5000);
    return block;
}

int main(void)
{
    static char other_stack[65536];
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    volatile size_t bytes = 5000;
    static void *volatile kept[2];
    kept[0] = realigned(bytes);
    kept[1] = calloc(1, 24);
    return redspy_analyze_array("early", early_block, 1, 0, false) |
           redspy_analyze_array("handler", from_handler, 1, 0, false) |
           redspy_analyze_array("realigned", kept[0], 1, 0, false) |
           redspy_analyze_array("deep", nested(200), 1, 0, false) |
           redspy_analyze_array("too deep", nested(1000), 1, 0, false) |
           redspy_analyze_array("small", kept[1], 1, 0, false);
}
