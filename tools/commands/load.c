#include "commands/load.h"

#include <stdlib.h>

#include "symbols/names.h"
#include "symbols/resolve.h"

path_list load_paths(const struct arguments *arguments, char *const *paths, size_t count)
{
    path_list files = {0};
    if (count ? !paths_expand(arguments->pool, paths, count, &files)
              : !paths_of_newest_run(arguments->pool, &files))
        exit(STATUS_TROUBLE);
    return files;
}

void load_model(const struct arguments *arguments, const path_list *files, enum reader_depth depth,
                struct model *model)
{
    LIST_EACH (file, *files)
        if (!reader_read_file(model, *file, depth))
            exit(STATUS_TROUBLE);
    model_sort_processes(model);
    resolve_symbols(model, command_flag(arguments, "debuginfod"));
    names_apply(model, command_flag(arguments, "raw-names"));
}

struct report *load_report(const struct arguments *arguments, char *const *paths, size_t count)
{
    path_list files = load_paths(arguments, paths, count);
    struct model *model = POOL_NEW(arguments->pool, struct model);
    load_model(arguments, &files, READER_EVERYTHING, model);
    return report_build(model, (struct report_options){
                                   .all = command_flag(arguments, "all"),
                                   .raw_names = command_flag(arguments, "raw-names"),
                                   .overhead = command_flag(arguments, "overhead"),
                               });
}
