#include "base/usage.h"

#include <sys/resource.h>

#include "base/proc.h"
#include "base/system.h"

struct usage usage_measure(void)
{
    struct proc_status status = proc_read_status(PROC_STATUS);
    if (status.known && !status.rss_bytes)
        status = proc_read_status(PROC_THREAD_STATUS);
    struct usage usage = {status.rss_bytes, status.peak_rss_bytes};
    if (!usage.peak_rss_bytes) {
        /* Second best, since this peak is carried over from the image before an exec. */
        struct rusage resources = {0};
        system_call(SYS_getrusage, RUSAGE_SELF, &resources);
        usage.peak_rss_bytes = (uint64_t)resources.ru_maxrss * 1024;
    }
    return usage;
}
