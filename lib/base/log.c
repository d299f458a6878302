#include "base/log.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/system.h"

static struct descriptor original, kept;

void log_start(void)
{
    struct stat status = {0};
    bool open = system_call(SYS_fstat, STDERR_FILENO, &status) == 0;
    original = (struct descriptor){STDERR_FILENO, open, status.st_dev, status.st_ino};
}

int log_stream(void)
{
    struct stat status;
    if (descriptor_is_intact(&original, &status))
        return original.number;
    return descriptor_is_intact(&kept, &status) ? kept.number : -1;
}

void log_keep_stream(void)
{
    descriptors_lock();
    if (!kept.open && log_stream() >= 0)
        descriptor_duplicate(&kept, original.number);
    descriptors_unlock();
}

void log_drop_stream(void)
{
    descriptors_lock();
    descriptor_close(&kept);
    descriptors_unlock();
}

void log_write_line(const char *line, size_t length)
{
    /* Not under the lock: a full pipe may block until another thread of the host has run. */
    descriptors_lock();
    int stream = log_stream();
    descriptors_unlock();
    if (stream < 0)
        return;

    /* A closed pipe or a size limit raises a signal that the host must never get. */
    signal_mask pending = 0;
    system_call(SYS_rt_sigpending, &pending, sizeof pending);
    long result = system_write(stream, line, length);
    signal_mask raised = result == -EPIPE   ? SIGNAL_BIT(SIGPIPE)
                         : result == -EFBIG ? SIGNAL_BIT(SIGXFSZ)
                                            : 0;
    if (raised & ~pending)
        system_call(SYS_rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
}

void log_warn(const char *format, ...)
{
    char line[2048] = "redspy: ";
    size_t prefix = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + prefix, sizeof line - prefix, format, arguments);
    va_end(arguments);

    size_t length = 0;
    for (; line[length]; length++) {
        const unsigned char *at = (unsigned char *)&line[length];
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* the C1 controls, in UTF-8 */
            line[length] = line[length + 1] = '?';
        else if (at[0] < ' ' || at[0] == 0x7f)
            line[length] = '?';
    }
    line[length] = '\n';
    log_write_line(line, length + 1);
}
