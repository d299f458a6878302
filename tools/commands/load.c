#include "commands/load.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/progress.h"
#include "profile/batch.h"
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
    model_sort_processes(model);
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
                               });
}

void load_protect_profiles(const struct arguments *arguments, const struct model *model)
{
    const char *name = command_flag(arguments, "output");
    struct stat output, profile;
    if (!name || stat(name, &output))
        return;
    LIST_EACH (process, model->processes)
        if (!stat((*process)->file_name, &profile) && profile.st_dev == output.st_dev &&
            profile.st_ino == output.st_ino && S_ISREG(output.st_mode))
            command_refuse(arguments, "%s is one of the profiles; give --output another", name);
}
