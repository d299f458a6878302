/* Gives a new thread room on its stack, and tells the sampler of it and of its signal stack. */
#include "entry/hooks.h"
#include "state/ticks.h"

/* The first is for our thread-local variables, jemalloc's above all, and a hook's frames. */
enum { OUR_STACK_BYTES = 8192, AMPLE_STACK_BYTES = 1 << 20 };

/* A program may count on all of a small stack. */
static NOINLINE bool needs_room(const pthread_attr_t *attributes)
{
    void *low;
    size_t bytes;
    if (!attributes || !host.tracked || pthread_attr_getstack(attributes, &low, &bytes))
        return false;
    bool is_placed = (uintptr_t)low + bytes; /* the program brings the memory */
    return !is_placed && bytes && bytes < AMPLE_STACK_BYTES;
}

/* Kept apart, so that the hook ends in a jump and a sanitizer's report shows no frame of ours. */
static NOINLINE int create_with_room(pthread_t *thread, const pthread_attr_t *attributes,
                                     void *(*routine)(void *), void *argument)
{
    pthread_attr_t copy = *attributes; /* in glibc, a plain copy will do */
    size_t bytes = 0;
    pthread_attr_getstacksize(&copy, &bytes);
    pthread_attr_setstacksize(&copy, bytes + OUR_STACK_BYTES);
    return ticks_create_thread(thread, &copy, routine, argument);
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    hook_needs_host();
    if (needs_room(attributes))
        return create_with_room(thread, attributes, routine, argument);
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
