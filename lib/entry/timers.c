/*
 * timer_create, in each of glibc's versions. The oldest stores an int where the others store a
 * pointer, and its timers work only with the oldest timer_settime.
 */
#include "base/imports.h"
#include "entry/hooks.h"
#include "probes/trap_guard.h"

#define DEFINE_VERSION(function, version, next)                                                    \
    EXPORT __typeof__(timer_create)(function);                                                     \
    __asm__(".symver " #function ", timer_create" version);                                        \
    int function(clockid_t clock, struct sigevent *event, timer_t *timer)                          \
    {                                                                                              \
        hook_needs_host();                                                                         \
        trap_guard_before_timer(event);                                                            \
        return (next)(clock, event, timer);                                                        \
    }

/*
 * A reference without a version gets the oldest, from us as from libc. But a program that was
 * linked with redspy 0.1.0 lost the version there, and means the newest.
 */
DEFINE_VERSION(versioned_timer_create_oldest, "@GLIBC_2.2.5",
               imports_name_us((uintptr_t)__builtin_return_address(0)) ? host.timer_create
                                                                       : host.oldest_timer_create)
DEFINE_VERSION(versioned_timer_create_librt, "@GLIBC_2.3.3", host.timer_create)
DEFINE_VERSION(versioned_timer_create, "@@GLIBC_2.34", host.timer_create)
