#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "base/lock.h"

/* Higher would be further out of the host's way, but the table is copied at every fork. */
enum {
    HIGHEST_NUMBER = 4096,
    PLENTY_OF_NUMBERS = 256,
    RESERVED_NUMBERS = 7,
    MOST_GUARDED = 12,
    STANDARD_STREAMS = 3
};

static struct lock table_lock;
static _Atomic(const struct descriptor *) guarded[MOST_GUARDED];

void descriptors_lock(void)
{
    lock_acquire(&table_lock);
}

void descriptors_unlock(void)
{
    lock_release(&table_lock);
}

static long lowest_number_for_us(void)
{
    struct rlimit limit = {.rlim_cur = HIGHEST_NUMBER};
    system_call(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    long end = limit.rlim_cur < HIGHEST_NUMBER ? (long)limit.rlim_cur : HIGHEST_NUMBER;
    return end - RESERVED_NUMBERS > STANDARD_STREAMS ? end - RESERVED_NUMBERS : STANDARD_STREAMS;
}

bool descriptors_are_plenty(void)
{
    return lowest_number_for_us() >= PLENTY_OF_NUMBERS - RESERVED_NUMBERS;
}

int descriptor_duplicate(struct descriptor *descriptor, int number)
{
    descriptor->open = false;
    long lowest = lowest_number_for_us();
    long high = system_call(SYS_fcntl, number, F_DUPFD_CLOEXEC, lowest);
    if (high == -EMFILE && descriptors_are_plenty())
        high = system_call(SYS_fcntl, number, F_DUPFD_CLOEXEC, lowest - MOST_GUARDED);
    if (high < 0)
        return (int)high;
    struct stat status = {0};
    long error = system_call(SYS_fstat, high, &status);
    if (error) {
        system_call(SYS_close, high);
        return (int)error;
    }
    *descriptor = (struct descriptor){(int)high, true, status.st_dev, status.st_ino};
    return 0;
}

int descriptor_open_in(struct descriptor *descriptor, int folder, const char *path, int flags)
{
    descriptor->open = false;
    long low;
    do
        low = system_call(SYS_openat, folder, path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK,
                          S_IRUSR | S_IWUSR);
    while (low == -EINTR);
    if (low < 0)
        return (int)low;
    int error = descriptor_duplicate(descriptor, (int)low);
    system_call(SYS_close, low);
    return error;
}

int descriptor_open(struct descriptor *descriptor, const char *path, int flags)
{
    return descriptor_open_in(descriptor, AT_FDCWD, path, flags);
}

bool descriptor_is_intact(const struct descriptor *descriptor, struct stat *status)
{
    *status = (struct stat){0};
    return descriptor->open && system_call(SYS_fstat, descriptor->number, status) == 0 &&
           status->st_dev == descriptor->device && status->st_ino == descriptor->inode;
}

void descriptor_close(struct descriptor *descriptor)
{
    struct stat status;
    if (descriptor_is_intact(descriptor, &status))
        system_call(SYS_close, descriptor->number);
    descriptor->open = false;
}

void descriptor_guard(const struct descriptor *descriptor)
{
    size_t i = 0;
    while (i < MOST_GUARDED && guarded[i] && guarded[i] != descriptor)
        i++;
    if (i < MOST_GUARDED)
        guarded[i] = descriptor;
}

/* A copy that is torn by a change under way matches no file, and so guards none. */
bool descriptors_find_guarded(unsigned first, unsigned last, unsigned *number)
{
    bool found = false;
    for (size_t i = 0; i < MOST_GUARDED && guarded[i]; i++) {
        struct descriptor copy = *guarded[i];
        struct stat status;
        unsigned ours = (unsigned)copy.number;
        if (ours >= first && ours <= last && descriptor_is_intact(&copy, &status)) {
            *number = last = ours;
            found = true;
        }
    }
    return found;
}
