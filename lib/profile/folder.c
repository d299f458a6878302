#include "profile/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/system.h"
#include "state/settings.h"

#define USER_FOLDER "redspy.user.%u"

enum { MAX_IMAGES_PER_PID = 100000, FOLDER_FLAGS = O_RDONLY | O_DIRECTORY };

static struct stat pinned;
static struct descriptor kept;
static uid_t kept_for;

static uid_t effective_user(void)
{
    return (uid_t)system_call(SYS_geteuid);
}

void folder_pin(void)
{
    if (!pinned.st_ino)
        system_call(SYS_newfstatat, AT_FDCWD, settings.output, &pinned, 0);
}

/* Under a new root the path may lead elsewhere, where nobody would look for a profile. */
static int check_path(void)
{
    struct stat now = {0};
    if (!pinned.st_ino)
        return 0;
    int error = (int)system_call(SYS_newfstatat, AT_FDCWD, settings.output, &now, 0);
    return error ? error : now.st_dev == pinned.st_dev && now.st_ino == pinned.st_ino ? 0 : -ENOENT;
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

/* `stem` is the path from the output folder, up to the image's number. */
static int create_unused_name(struct descriptor *file, char path[PATH_MAX], const char *stem,
                              const struct descriptor *folder)
{
    int error = -EEXIST, flags = O_WRONLY | O_APPEND | O_CREAT | O_EXCL;
    for (int image = 0; error == -EEXIST && image < MAX_IMAGES_PER_PID; image++) {
        char suffix[16] = "";
        if (image)
            snprintf(suffix, sizeof suffix, ".%d", image);
        if (snprintf(path, PATH_MAX, "%s/%s%s.jsonl", settings.output, stem, suffix) >= PATH_MAX)
            return -ENAMETOOLONG;
        error = folder ? descriptor_open_in(file, folder->number, strrchr(path, '/') + 1, flags)
                       : descriptor_open(file, path, flags);
    }
    return error;
}

static int create_as_user(struct descriptor *file, char path[PATH_MAX], const char *host_name)
{
    char stem[NAME_MAX];
    struct stat status;
    uid_t user = effective_user();
    user = user ? user : kept_for; /* root is refused after setfsuid */
    snprintf(stem, sizeof stem, USER_FOLDER "/redspy.%s.%d.u%u", user, host_name,
             system_process_id(), user);
    if (kept_for == user && descriptor_is_intact(&kept, &status))
        return create_unused_name(file, path, stem, &kept);
    return check_path() ? -ENOENT : create_unused_name(file, path, stem, NULL);
}

int folder_create_file(struct descriptor *file, char path[PATH_MAX], const char *host_name)
{
    char stem[NAME_MAX];
    snprintf(stem, sizeof stem, "redspy.%s.%d", host_name, system_process_id());
    int error = check_path();
    if (!error)
        error = create_unused_name(file, path, stem, NULL);
    if (error == -ENOENT && !pinned.st_ino) {
        create_folders();
        error = create_unused_name(file, path, stem, NULL);
    }
    return error == -EACCES && create_as_user(file, path, host_name) == 0 ? 0 : error;
}

/* Whoever else could rename its entries could have a folder of their choice given away. */
static bool is_only_roots(const struct stat *folder)
{
    return folder->st_uid == 0 &&
           (!(folder->st_mode & (S_IWGRP | S_IWOTH)) || folder->st_mode & S_ISVTX);
}

void folder_prepare_for_user(uid_t user)
{
    struct descriptor output = {0};
    struct stat status;
    if (!user || effective_user() || (kept_for == user && descriptor_is_intact(&kept, &status)))
        return;
    folder_close();
    kept_for = user;
    if (!check_path() && !descriptor_open(&output, settings.output, FOLDER_FLAGS) &&
        descriptor_is_intact(&output, &status)) {
        char name[NAME_MAX];
        snprintf(name, sizeof name, USER_FOLDER, user);
        bool made =
            is_only_roots(&status) && system_call(SYS_mkdirat, output.number, name, S_IRWXU) == 0;
        if (!descriptor_open_in(&kept, output.number, name, FOLDER_FLAGS | O_NOFOLLOW) && made)
            system_call(SYS_fchown, kept.number, user, -1);
        descriptor_guard(&kept);
    }
    descriptor_close(&output);
}

void folder_close(void)
{
    descriptor_close(&kept);
}

static int check_access(const char *folder)
{
    return (int)system_call(SYS_faccessat, AT_FDCWD, folder, W_OK | X_OK);
}

int folder_check_for_exec(void)
{
    char of_user[PATH_MAX + NAME_MAX];
    snprintf(of_user, sizeof of_user, "%s/" USER_FOLDER, settings.output, effective_user());
    int error = check_path();
    return error || !check_access(of_user) ? error : check_access(settings.output);
}
