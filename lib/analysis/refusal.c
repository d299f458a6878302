#include "analysis/refusal.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/index.h"
#include "base/lock.h"
#include "base/log.h"

static struct lock lock;
static struct index explained_sites;

int refusal_explain(const struct machine_frame *caller, int error, const char *call,
                    const char *name, const char *format, ...)
{
    lock_acquire(&lock);
    bool is_first = !index_find(&explained_sites, caller->ip);
    if (is_first)
        index_store(&explained_sites, HEAP_CONTEXTS, caller->ip, 1);
    lock_release(&lock);
    if (!is_first)
        return -error;

    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    if (name)
        log_warn("%s(\"%.200s\"): %s", call, name, reason);
    else
        log_warn("%s: %s", call, reason);
    return -error;
}
