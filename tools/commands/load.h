/* From the paths that a command was given to a model with names. */
#ifndef REDSPY_COMMANDS_LOAD_H
#define REDSPY_COMMANDS_LOAD_H

#include "commands/command.h"
#include "findings/report.h"
#include "profile/paths.h"
#include "profile/reader.h"

/* Flags for a command's table, which the functions below obey. */
// clang-format off
#define LOAD_FLAG_ALL {"all", 0, NULL, "also show what is small or unremarkable"}
#define LOAD_FLAG_RAW_NAMES {"raw-names", 0, NULL, "do not normalize the names of frames"}
#define LOAD_FLAG_DEBUGINFOD \
    {"debuginfod", 0, NULL, "fetch debug information from $DEBUGINFOD_URLS"}
// clang-format on

/* The profiles that `paths` name; without any, those of the newest run. Exits if there are none. */
path_list load_paths(const struct arguments *arguments, char *const *paths, size_t count);

/* Reads them into a zeroed model, and resolves its symbols and names. Exits on a bad profile. */
void load_model(const struct arguments *arguments, const path_list *files, enum reader_depth depth,
                struct model *model);

/* Both of those, and then the report, which lasts until model_release(report->model). */
struct report *load_report(const struct arguments *arguments, char *const *paths, size_t count);

/* Exits if --output names one of the model's profiles. */
void load_protect_profiles(const struct arguments *arguments, const struct model *model);

#endif
