/* Gives a new thread room on its stack, and tells the sampler of it and of its signal stack. */
#include "base/self.h"
#include "entry/hooks.h"
#include "state/ticks.h"

/* The first is for our thread-local variables, jemalloc's above all, and a hook's frames. */
enum { OUR_STACK_BYTES = 8192, AMPLE_STACK_BYTES = 1 << 20 };

/* A program may count on all of a small stack. */
static NOINLINE bool needs_room(const pthread_attr_t *attributes)
{
    pthread_attr_t unset;
    void *low;
    size_t bytes;
    if (!host.tracked || (!attributes && pthread_attr_init(&unset)))
        return false;
    attributes = attributes ? attributes : &unset;
    if (pthread_attr_getstack(attributes, &low, &bytes))
        return false;
    bool is_placed = (uintptr_t)low + bytes; /* the program brings the memory */
    /* Where no size is set, this gives the default. */
    return !is_placed && !pthread_attr_getstacksize(attributes, &bytes) &&
           bytes < AMPLE_STACK_BYTES;
}

/* Kept apart, so that the hook ends in a jump and a sanitizer's report shows no frame of ours. */
static NOINLINE int create_with_room(pthread_t *thread, const pthread_attr_t *attributes,
                                     void *(*routine)(void *), void *argument)
{
    pthread_attr_t copy;
    if (attributes)
        copy = *attributes; /* in glibc, a plain copy will do */
    else if (pthread_getattr_default_np(&copy))
        return ticks_create_thread(thread, NULL, routine, argument);
    size_t bytes = 0;
    pthread_attr_getstacksize(&copy, &bytes);
    pthread_attr_setstacksize(&copy, bytes + OUR_STACK_BYTES);
    int error = ticks_create_thread(thread, &copy, routine, argument);
    if (!attributes)
        pthread_attr_destroy(&copy);
    return error;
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

/* It is variadic in libc, and takes its words in the same places as this does. */
int clone_hook(int (*routine)(void *), void *stack, int flags, void *argument, void *parent_id,
               void *storage, void *child_id) __asm__("clone");

EXPORT int clone_hook(int (*routine)(void *), void *stack, int flags, void *argument,
                      void *parent_id, void *storage, void *child_id)
{
    hook_needs_host();
    if (flags & CLONE_VM && !(flags & CLONE_VFORK))
        self_note_clone();
    return host.clone(routine, stack, flags, argument, parent_id, storage, child_id);
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *previous)
{
    hook_needs_host();
    return ticks_change_stack(stack, previous);
}
