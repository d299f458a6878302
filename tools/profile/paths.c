#include "profile/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/message.h"
#include "profile/input.h"
#include "profile/job.h"

#define PROFILE_NAME "redspy.*.jsonl"
#define OR_GZIPPED "?(.gz)"
#define USER_FOLDER_NAME "redspy.user.[0-9]*"

bool paths_is_profile(const char *file_name)
{
    return !fnmatch(PROFILE_NAME, basename(file_name), 0);
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

/* The entries of one type (S_IFREG, S_IFDIR) whose names match, in order. */
static bool list_folder(struct pool *pool, const char *folder, const char *pattern, mode_t type,
                        path_list *found)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct stat status;
        if (!fnmatch(pattern, entry->d_name, FNM_EXTMATCH) &&
            !fstatat(dirfd(entries), entry->d_name, &status, 0) &&
            (status.st_mode & S_IFMT) == type)
            *LIST_ADD(pool, *found) = pool_format(pool, "%s%s%s", folder, separator, entry->d_name);
    }
    closedir(entries);
    LIST_SORT(*found, compare_names);
    return true;
}

/* Processes that have given up root write to folders of their users, inside the run's. */
static bool list_profiles(struct pool *pool, const char *folder, const char *pattern,
                          path_list *found)
{
    path_list of_users = {0};
    pattern = pool_format(pool, "%s" OR_GZIPPED, pattern);
    bool listed = list_folder(pool, folder, pattern, S_IFREG, found) &&
                  list_folder(pool, folder, USER_FOLDER_NAME, S_IFDIR, &of_users);
    LIST_EACH (inner, of_users)
        listed &= list_folder(pool, *inner, pattern, S_IFREG, found);
    return listed;
}

void paths_drop_empty(path_list *found, size_t *skipped)
{
    size_t kept = 0;
    LIST_EACH (file, *found) {
        struct stat status;
        if (!stat(*file, &status) && !status.st_size)
            message_print("skipping %s: it is empty", *file);
        else
            found->items[kept++] = *file;
    }
    *skipped += found->count - kept;
    found->count = kept;
}

static bool expand(struct pool *pool, const char *path, path_list *found, size_t *skipped)
{
    if (!strcmp(path, "-")) {
        *LIST_ADD(pool, *found) = INPUT_STANDARD;
        return true;
    }
    struct stat status;
    if (stat(path, &status) ||
        (S_ISDIR(status.st_mode) && !list_profiles(pool, path, PROFILE_NAME, found))) {
        message_print("cannot read %s: %s; name a profile, or a folder of them", path,
                      strerror(errno));
        return false;
    }
    paths_drop_empty(found, skipped);
    if (!S_ISDIR(status.st_mode))
        *LIST_ADD(pool, *found) = path;
    if (!found->count)
        message_print("%s holds no profiles (" PROFILE_NAME "); make one with 'redspy run'", path);
    return found->count;
}

bool paths_expand(struct pool *pool, char *const *paths, size_t count, path_list *files,
                  size_t *skipped)
{
    struct table seen = {0};
    for (size_t i = 0; i < count; i++) {
        path_list found = {0};
        if (!expand(pool, paths[i], &found, skipped))
            return false;
        LIST_EACH (file, found) {
            struct stat status = {0};
            stat(*file, &status);
            const uint64_t identity[] = {status.st_dev, status.st_ino};
            void **slot = table_slot(pool, &seen, identity, sizeof identity);
            if (!*slot)
                *LIST_ADD(pool, *files) = *file;
            *slot = files;
        }
    }
    return true;
}

struct run_id {
    char digits[17];
};

/* A header gives the run before anything long. Looking no further keeps it cheap for many runs to
 * share a folder. Empty if there is none. */
static struct run_id run_of(const char *file_name)
{
    struct run_id run = {0};
    char start[1024] = {0};
    FILE *file = input_open(file_name);
    if (!file)
        return run;
    const char *key = "\"run\":\"";
    const char *member = fread(start, 1, sizeof start - 1, file) ? strstr(start, key) : NULL;
    if (member)
        memcpy(run.digits, member + strlen(key),
               strnlen(member + strlen(key), sizeof run.digits - 1));
    fclose(file);
    return run;
}

void paths_of_folder(struct pool *pool, const char *folder, path_list *files)
{
    list_profiles(pool, folder, PROFILE_NAME, files);
}

static void add_of_runs(struct pool *pool, const char *folder, const char *pattern,
                        const struct table *runs, path_list *files)
{
    path_list found = {0};
    list_profiles(pool, folder, pattern, &found);
    LIST_EACH (file, found) {
        struct run_id run = run_of(*file);
        if (table_find(runs, run.digits, strlen(run.digits)))
            *LIST_ADD(pool, *files) = *file;
    }
}

static struct table just(struct pool *pool, const char *run)
{
    struct table runs = {0};
    *table_slot(pool, &runs, run, strlen(run)) = pool;
    return runs;
}

void paths_of_runs(struct pool *pool, const char *folder, const struct table *runs,
                   path_list *files)
{
    add_of_runs(pool, folder, PROFILE_NAME, runs, files);
}

void paths_of_run(struct pool *pool, const char *folder, const char *run, path_list *files)
{
    struct table runs = just(pool, run);
    paths_of_runs(pool, folder, &runs, files);
}

void paths_of_rank(struct pool *pool, const char *folder, const char *run, path_list *files)
{
    struct table runs = just(pool, run);
    struct utsname names;
    if (!uname(&names))
        add_of_runs(pool, folder, pool_format(pool, "redspy.%s.*.jsonl", names.nodename), &runs,
                    files);
    if (!files->count)
        paths_of_runs(pool, folder, &runs, files);
}

/* A job's own folder also holds the ranks that were killed before they could sign its roll. */
static void add_run_with_its_job(struct pool *pool, const char *folder, const char *run,
                                 path_list *files)
{
    if (!fnmatch(JOB_FOLDER_PREFIX "????????????", basename(folder), 0)) {
        paths_of_folder(pool, folder, files);
        return;
    }
    struct table runs = just(pool, run);
    path_list rolls = {0};
    list_folder(pool, folder, JOB_ROLL_PREFIX "*", S_IFREG, &rolls);
    LIST_EACH (roll, rolls)
        job_add_fellows(pool, *roll, run, &runs);
    paths_of_runs(pool, folder, &runs, files);
}

bool paths_of_newest_run(struct pool *pool, path_list *files)
{
    path_list folders = {0};
    list_folder(pool, ".", "[!.]*", S_IFDIR, &folders);
    *LIST_ADD(pool, folders) = ".";
    const char *newest = NULL, *its_folder = NULL;
    struct timespec latest = {0};
    LIST_EACH (folder, folders) {
        path_list found = {0};
        list_profiles(pool, *folder, PROFILE_NAME, &found);
        LIST_EACH (file, found) {
            struct stat status;
            if (stat(*file, &status) || !status.st_size || status.st_mtim.tv_sec < latest.tv_sec ||
                (status.st_mtim.tv_sec == latest.tv_sec && status.st_mtim.tv_nsec < latest.tv_nsec))
                continue;
            latest = status.st_mtim;
            newest = *file;
            its_folder = *folder;
        }
    }
    if (newest)
        add_run_with_its_job(pool, its_folder, run_of(newest).digits, files);
    else
        message_print(
            "no profiles here; name a profile or a folder, or make one with 'redspy run'");
    return newest;
}
