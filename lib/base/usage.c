#include "base/usage.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/descriptor.h"
#include "base/system.h"

static uint64_t bytes_after(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    return line ? strtoull(line + strlen(label), NULL, 10) * 1024 : 0;
}

struct usage usage_measure(void)
{
    char status[8192];
    descriptor_read_file("/proc/thread-self/status", status, sizeof status);
    struct usage usage = {bytes_after(status, "\nVmRSS:"), bytes_after(status, "\nVmHWM:")};
    if (!usage.peak_rss_bytes) {
        /* Second best, since this peak is carried over from the image before an exec. */
        struct rusage resources = {0};
        system_call(SYS_getrusage, RUSAGE_SELF, &resources);
        usage.peak_rss_bytes = (uint64_t)resources.ru_maxrss * 1024;
    }
    return usage;
}
