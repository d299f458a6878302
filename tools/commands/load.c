#include "commands/load.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/progress.h"
#include "profile/batch.h"
#include "profile/identity.h"
#include "profile/input.h"
#include "symbols/names.h"
#include "symbols/resolve.h"

static path_list find_profiles(const struct arguments *arguments, char *const *paths, size_t count,
                               size_t *skipped)
{
    path_list files = {0};
    if (count ? !paths_expand(arguments->pool, paths, count, &files, skipped)
              : !paths_of_newest_run(arguments->pool, &files))
        exit(STATUS_TROUBLE);
    if (!count)
        paths_drop_empty(&files, skipped);
    return files;
}

path_list load_paths(const struct arguments *arguments, char *const *paths, size_t count)
{
    size_t skipped = 0;
    return find_profiles(arguments, paths, count, &skipped);
}

void load_model(const struct arguments *arguments, const path_list *files, enum reader_depth depth,
                struct model *model)
{
    progress_start();
    if (!batch_read(model, files, depth, false))
        exit(STATUS_TROUBLE);
    identity_settle(model);
    resolve_symbols(model, command_flag(arguments, "debuginfod"));
    names_apply(model, command_flag(arguments, "raw-names"));
    progress_hide();
}

struct report *load_report(const struct arguments *arguments, char *const *paths, size_t count)
{
    struct model *model = POOL_NEW(arguments->pool, struct model);
    path_list files = find_profiles(arguments, paths, count, &model->empty_profiles);
    load_model(arguments, &files, READER_EVERYTHING, model);
    return report_build(model, (struct report_options){
                                   .all = command_flag(arguments, "all"),
                                   .raw_names = command_flag(arguments, "raw-names"),
                                   .overhead = command_flag(arguments, "overhead"),
                                   .snapshot = command_flag(arguments, "snapshot"),
                               });
}

static bool is_file(const char *name, const struct stat *file)
{
    struct stat status;
    int failed =
        strcmp(name, INPUT_STANDARD) != 0 ? stat(name, &status) : fstat(STDIN_FILENO, &status);
    return !failed && status.st_dev == file->st_dev && status.st_ino == file->st_ino;
}

void load_protect_profiles(const struct arguments *arguments, const struct model *model)
{
    const char *name = command_flag(arguments, "output");
    struct stat output;
    if (!name || stat(name, &output) || !S_ISREG(output.st_mode))
        return;
    bool is_profile = false;
    LIST_EACH (process, model->processes)
        is_profile |= is_file((*process)->file_name, &output);
    LIST_EACH (copy, model->copies)
        is_profile |= is_file(*copy, &output);
    if (is_profile)
        command_refuse(arguments, "%s is one of the profiles; give --output another", name);
}
