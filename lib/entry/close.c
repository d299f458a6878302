/* Closing passes over the descriptors that we could not open again, as if it had closed them. */
#include "entry/close.h"

#include "base/descriptor.h"
#include "base/system.h"
#include "entry/hooks.h"
#include "state/session.h"

static bool find_guarded(unsigned first, unsigned last, unsigned *number)
{
    return !session_is_stopped() && descriptors_find_guarded(first, last, number);
}

bool close_is_withheld(int number)
{
    unsigned found;
    return find_guarded((unsigned)number, (unsigned)number, &found);
}

EXPORT int close(int number)
{
    hook_needs_host();
    return close_is_withheld(number) ? 0 : host.close(number);
}

int close_range_but_ours(unsigned first, unsigned last, int flags)
{
    unsigned ours;
    for (; find_guarded(first, last, &ours); first = ours + 1) {
        if (first < ours && host.close_range(first, ours - 1, flags))
            return -1;
        if (ours == last)
            return 0;
    }
    return host.close_range(first, last, flags);
}

EXPORT int close_range(unsigned first, unsigned last, int flags)
{
    hook_needs_host();
    return close_range_but_ours(first, last, flags);
}

EXPORT void closefrom(int lowest)
{
    hook_needs_host();
    unsigned first = lowest < 0 ? 0 : (unsigned)lowest, ours;
    for (; find_guarded(first, ~0U, &ours); first = ours + 1)
        if (first < ours && system_call(SYS_close_range, first, ours - 1, 0))
            while (first < ours) /* Linux before 5.9 */
                system_call(SYS_close, first++);
    host.closefrom((int)first);
}
