/* Calls by which the host could take a descriptor from under us. */
#include <errno.h>
#include <sys/single_threaded.h>

#include "base/descriptor.h"
#include "entry/hooks.h"
#include "lifecycle/finish.h"
#include "lifecycle/summary.h"
#include "state/session.h"
#include "state/settings.h"

struct duplication {
    int from, to, flags;
    bool has_flags;
    int result, error;
};

static void duplicate(struct duplication *call)
{
    call->result = call->has_flags ? host.dup3(call->from, call->to, call->flags)
                                   : host.dup2(call->from, call->to);
    call->error = errno;
}

static void duplicate_under_lock(void *call)
{
    descriptors_lock();
    duplicate(call);
    descriptors_unlock();
}

/* Another thread may be between checking a descriptor of ours and writing to it. */
static int duplicate_safely(struct duplication call)
{
    hook_needs_host();
    if (__libc_single_threaded || !session_try(LEDGER_CHANNEL, duplicate_under_lock, &call))
        duplicate(&call);
    if (call.result < 0)
        errno = call.error;
    return call.result;
}

EXPORT int dup2(int from, int to)
{
    return duplicate_safely((struct duplication){.from = from, .to = to});
}

EXPORT int dup3(int from, int to, int flags)
{
    return duplicate_safely((struct duplication){from, to, flags, .has_flags = true});
}

/* coreutils, xz and others close stderr before they exit, to see whether writing it failed. */
EXPORT int fclose(FILE *stream)
{
    hook_needs_host();
    if (stream == stderr && session_owns_process() && summary_is_ours() && !settings.quiet)
        finish_before_stderr_closes();
    return host.fclose(stream);
}
