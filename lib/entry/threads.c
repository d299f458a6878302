/* What the sampler must know of threads: when one starts, and where it handles signals. */
#include "entry/hooks.h"
#include "state/ticks.h"

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    hook_needs_host();
    return ticks_create_thread(thread, attributes, routine, argument);
}

EXPORT int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    hook_needs_host();
    return ticks_create_c11_thread(thread, routine, argument);
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *previous)
{
    hook_needs_host();
    return ticks_change_stack(stack, previous);
}
