#include "profile/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/system.h"
#include "profile/folder.h"
#include "state/settings.h"

static struct descriptor file;
static struct descriptor ancestral; /* the nearest ancestor's, while there is no other */
static char path[PATH_MAX];

const char *file_path(void)
{
    return *path ? path : settings.output;
}

int file_create(const char *host_name)
{
    descriptors_lock();
    int error = folder_create_file(&file, path, host_name);
    if (!error)
        descriptor_close(&ancestral);
    descriptors_unlock();
    if (error)
        *path = '\0';
    return error;
}

/* The host has closed our descriptor, or put its own file there. */
static int reopen(struct stat *status)
{
    struct descriptor again;
    int error = descriptor_open(&again, path, O_WRONLY | O_APPEND | O_NOFOLLOW);
    if (error)
        return error;
    if (again.device != file.device || again.inode != file.inode) {
        descriptor_close(&again);
        return -ESTALE;
    }
    file = again;
    return descriptor_is_intact(&file, status) ? 0 : -EBADF;
}

static int make_intact(struct stat *status)
{
    return descriptor_is_intact(&file, status) ? 0 : reopen(status);
}

static int append_whole(int number, const struct stat *status, const char *lines, size_t length)
{
    /* Writing past this limit would raise SIGXFSZ, which kills the host. */
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    system_call(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    if ((rlim_t)status->st_size + length > limit.rlim_cur)
        return -EFBIG;

    for (size_t done = 0; done < length;) {
        long written = system_write(number, lines + done, length - done);
        if (written <= 0) {
            if (done)
                system_call(SYS_ftruncate, number, status->st_size);
            return written ? (int)written : -EIO;
        }
        done += (size_t)written;
    }
    return 0;
}

int file_append(const char *lines, size_t length)
{
    struct stat status;
    descriptors_lock();
    int error = make_intact(&status);
    if (!error)
        error = append_whole(file.number, &status, lines, length);
    descriptors_unlock();
    return error;
}

void file_append_to_ancestor(const char *lines, size_t length)
{
    struct stat status;
    descriptors_lock();
    if (descriptor_is_intact(&ancestral, &status))
        append_whole(ancestral.number, &status, lines, length);
    descriptors_unlock();
}

void file_keep_open(void)
{
    struct stat status;
    descriptors_lock();
    make_intact(&status);
    descriptor_guard(&file);
    descriptor_guard(&ancestral);
    folder_pin();
    descriptors_unlock();
}

bool file_is_readable(void)
{
    return system_call(SYS_faccessat, AT_FDCWD, path, R_OK) == 0;
}

void file_remove(void)
{
    system_call(SYS_unlinkat, AT_FDCWD, path, 0);
}

void file_restart_in_child(void)
{
    descriptors_lock();
    if (file.open)
        ancestral = file;
    file.open = false;
    descriptors_unlock();
    *path = '\0';
}
