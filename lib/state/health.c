#include "state/health.h"

#include <stdatomic.h>
#include <stddef.h>

#include "base/log.h"
#include "state/session.h"
#include "state/thread.h"

static _Atomic(const char *) first_loss;

static void warn(void *reason)
{
    log_warn("%s; the profile will be incomplete", (const char *)reason);
}

void health_report_loss(const char *reason)
{
    const char *none = NULL;
    if (!atomic_compare_exchange_strong(&first_loss, &none, reason))
        return;
    if (this_thread.inside)
        warn((void *)reason);
    else
        session_try(LEDGER_CHANNEL, warn, (void *)reason);
}

const char *health_first_loss(void)
{
    return first_loss;
}
