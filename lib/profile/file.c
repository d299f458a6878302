#include "profile/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/descriptor.h"
#include "base/system.h"
#include "state/settings.h"

enum { MAX_IMAGES_PER_PID = 100000 };

static struct descriptor file;
static char path[PATH_MAX];

const char *file_path(void)
{
    return *path ? path : settings.output;
}

/* Failures are left for the opening of the file to report. */
static void create_folders(void)
{
    char folder[PATH_MAX];
    for (size_t end = 1; settings.output[end - 1]; end++)
        if (settings.output[end] == '/' || !settings.output[end]) {
            snprintf(folder, sizeof folder, "%.*s", (int)end, settings.output);
            system_call(SYS_mkdirat, AT_FDCWD, folder, ACCESSPERMS);
        }
}

static int create_unused_name(const char *host_name)
{
    int error = -EEXIST;
    for (int image = 0; error == -EEXIST && image < MAX_IMAGES_PER_PID; image++) {
        char suffix[16] = "";
        if (image)
            snprintf(suffix, sizeof suffix, ".%d", image);
        if (snprintf(path, sizeof path, "%s/redspy.%s.%d%s.jsonl", settings.output, host_name,
                     system_process_id(), suffix) >= (int)sizeof path)
            return -ENAMETOOLONG;
        error = descriptor_open(&file, path, O_WRONLY | O_APPEND | O_CREAT | O_EXCL);
    }
    return error;
}

int file_create(const char *host_name)
{
    descriptors_lock();
    int error = create_unused_name(host_name);
    if (error == -ENOENT) {
        create_folders();
        error = create_unused_name(host_name);
    }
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

static int append_whole(const char *lines, size_t length)
{
    struct stat status;
    int error = descriptor_is_intact(&file, &status) ? 0 : reopen(&status);
    if (error)
        return error;

    /* Writing past this limit would raise SIGXFSZ, which kills the host. */
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    system_call(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    if ((rlim_t)status.st_size + length > limit.rlim_cur)
        return -EFBIG;

    for (size_t done = 0; done < length;) {
        long written = system_write(file.number, lines + done, length - done);
        if (written <= 0) {
            if (done)
                system_call(SYS_ftruncate, file.number, status.st_size);
            return written ? (int)written : -EIO;
        }
        done += (size_t)written;
    }
    return 0;
}

int file_append(const char *lines, size_t length)
{
    descriptors_lock();
    int error = append_whole(lines, length);
    descriptors_unlock();
    return error;
}

void file_remove(void)
{
    system_call(SYS_unlinkat, AT_FDCWD, path, 0);
}

void file_close(void)
{
    descriptors_lock();
    descriptor_close(&file);
    descriptors_unlock();
    *path = '\0';
}
