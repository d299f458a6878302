#include "base/proc.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/descriptor.h"
#include "base/system.h"

static const char *const paths[PROC_FILES] = {
    [PROC_PAGEMAP] = "/proc/thread-self/pagemap", /* once open, it outlasts the thread */
    [PROC_MAPS] = "/proc/self/maps",
    [PROC_SMAPS] = "/proc/self/smaps",
    [PROC_STATM] = "/proc/self/statm",
    [PROC_CLEAR_REFS] = "/proc/self/clear_refs",
    [PROC_STATUS] = "/proc/self/status",
    [PROC_THREAD_STATUS] = "/proc/thread-self/status",
};

/* Under descriptors_lock. */
static struct descriptor descriptors[PROC_FILES];
static unsigned holders[PROC_FILES];

static int open_unless_intact(enum proc_file file)
{
    struct stat status;
    return descriptor_is_intact(&descriptors[file], &status)
               ? 0
               : descriptor_open(&descriptors[file], paths[file],
                                 file == PROC_CLEAR_REFS ? O_WRONLY : O_RDONLY);
}

static void close_unless_held(enum proc_file file)
{
    if (!holders[file])
        descriptor_close(&descriptors[file]);
}

bool proc_hold(enum proc_file file)
{
    descriptors_lock();
    holders[file]++;
    int error = open_unless_intact(file);
    descriptors_unlock();
    return !error;
}

void proc_release(enum proc_file file)
{
    descriptors_lock();
    holders[file]--;
    close_unless_held(file);
    descriptors_unlock();
}

void proc_keep_open(enum proc_file file)
{
    if (descriptors_are_plenty())
        proc_hold(file);
}

void proc_keep_all(void)
{
    if (!descriptors_are_plenty())
        return;
    descriptors_lock();
    for (enum proc_file file = 0; file < PROC_THREAD_STATUS; file++) {
        holders[file]++;
        open_unless_intact(file);
        descriptor_guard(&descriptors[file]);
    }
    descriptors_unlock();
}

void proc_restart_in_child(void)
{
    descriptors_lock();
    for (enum proc_file file = 0; file < PROC_FILES; file++) {
        holders[file] = 0;
        close_unless_held(file);
    }
    descriptors_unlock();
}

static long call_on(enum proc_file file, long call, uintptr_t first, uintptr_t second,
                    uintptr_t third)
{
    descriptors_lock();
    long result = open_unless_intact(file);
    if (!result)
        result = system_call(call, descriptors[file].number, first, second, third);
    close_unless_held(file);
    descriptors_unlock();
    return result;
}

long proc_read(enum proc_file file, void *bytes, size_t capacity, uint64_t offset)
{
    return call_on(file, SYS_pread64, (uintptr_t)bytes, capacity, offset);
}

long proc_control(enum proc_file file, unsigned long request, void *argument)
{
    return call_on(file, SYS_ioctl, request, (uintptr_t)argument, 0);
}

long proc_write(enum proc_file file, const char *text)
{
    return call_on(file, SYS_write, (uintptr_t)text, strlen(text), 0);
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *line = strstr(text, label);
    return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

struct proc_status proc_read_status(enum proc_file file)
{
    char text[8192];
    long length = proc_read(file, text, sizeof text - 1, 0);
    text[length < 0 ? 0 : length] = '\0';
    return (struct proc_status){
        .known = length > 0,
        .is_zombie = strstr(text, "\nState:\tZ"),
        .threads = number_after(text, "\nThreads:"),
        .filters = strstr(text, "\nSeccomp_filters:") ? number_after(text, "\nSeccomp_filters:")
                                                      : number_after(text, "\nSeccomp:"),
        .rss_bytes = number_after(text, "\nVmRSS:") * 1024,
        .peak_rss_bytes = number_after(text, "\nVmHWM:") * 1024,
    };
}
