/*
 * Linked into a copy of the library, this fails one of its allocations, opens or writes.
 * FAIL_AT=N fails the Nth, and FAIL_AT=N+ every one from there on. Each failure prints a '!'.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/system.h"

static bool fails(void)
{
    static _Atomic long calls;
    char *rest;
    const char *setting = getenv("FAIL_AT");
    long call = ++calls, chosen = strtol(setting ? setting : "0", &rest, 10);
    bool failing = call == chosen || (call > chosen && *rest == '+');
    if (failing)
        system_call(SYS_write, STDERR_FILENO, "!", 1);
    return failing;
}

/* Every wrapped function takes at most six words and returns one. */
#define FALLIBLE(name, failure)                                                                    \
    long __real_##name(long, long, long, long, long, long);                                        \
    long __wrap_##name(long, long, long, long, long, long);                                        \
    long __wrap_##name(long a, long b, long c, long d, long e, long f)                             \
    {                                                                                              \
        return fails() ? (failure) : __real_##name(a, b, c, d, e, f);                              \
    }

FALLIBLE(private_mallocx, 0)
FALLIBLE(private_rallocx, 0)
FALLIBLE(system_map, 0)
FALLIBLE(descriptor_open, -EMFILE)
/* As when a disk fills up, half of the bytes still get through. */
FALLIBLE(system_write,
         c > 1 && a != STDERR_FILENO ? __real_system_write(a, b, c / 2, 0, 0, 0) : -ENOSPC)
