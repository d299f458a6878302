/* redspy filter */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/phrase.h"
#include "base/progress.h"
#include "commands/commands.h"
#include "commands/load.h"
#include "findings/functions.h"
#include "profile/filter.h"
#include "profile/stored.h"

struct choice {
    const struct arguments *arguments;
    function_list functions;
    struct table kept;
};

static void keep(struct choice *choice, const char *name)
{
    *table_slot(choice->arguments->pool, &choice->kept, name, strlen(name)) = choice;
}

static void keep_ids(struct choice *choice, const char *ids)
{
    char *rest = pool_copy(choice->arguments->pool, ids);
    for (const char *id; (id = strsep(&rest, ","));) {
        char *end;
        unsigned long number = strtoul(id, &end, 10);
        if (end == id || *end)
            command_refuse(choice->arguments, "--keep-func-ids takes IDs such as 3,7, not '%s'",
                           ids);
        if (number < 1 || number > choice->functions.count)
            message_fail("no function has the ID %s; 'redspy functions' lists the %zu there are",
                         id, choice->functions.count);
        keep(choice, choice->functions.items[number - 1]);
    }
}

static void keep_matches(struct choice *choice, const char *glob)
{
    bool matched = false;
    LIST_EACH (name, choice->functions) {
        if (functions_match(choice->arguments->pool, glob, *name)) {
            keep(choice, *name);
            matched = true;
        }
    }
    if (!matched)
        message_fail("no function matches '%s'; 'redspy functions' lists them", glob);
}

static const bool *wanted_contexts(const struct arguments *arguments, struct model *model)
{
    struct choice choice = {.arguments = arguments, .functions = functions_list(model)};
    LIST_EACH (flag, arguments->flags) {
        if (!strcmp(flag->name, "keep-func-ids"))
            keep_ids(&choice, flag->value);
        else if (!strcmp(flag->name, "keep-func"))
            keep_matches(&choice, flag->value);
    }
    return functions_passed_through(model, &choice.kept);
}

/* Under a name by which the folder's readers will find it. */
static const char *copy_name(const struct arguments *arguments, const char *original)
{
    const char *folder = command_flag(arguments, "output");
    char *name = pool_copy(arguments->pool, basename(original)), *suffix = strrchr(name, '.');
    if (suffix && !strcmp(suffix, ".gz"))
        *suffix = '\0';
    return pool_format(arguments->pool, paths_is_profile(name) ? "%s/%s" : "%s/redspy.%s.jsonl",
                       folder, name);
}

/* Before anything is written, so that a refusal leaves nothing half done. */
static void check_files(const struct arguments *arguments, const path_list *files)
{
    struct table names = {0};
    LIST_EACH (file, *files) {
        const char *name = copy_name(arguments, *file);
        void **taken = table_slot(arguments->pool, &names, name, strlen(name));
        struct stat status;
        if (stat(*file, &status) || !S_ISREG(status.st_mode))
            message_fail("%s is not a file, and filter reads it twice; save it first", *file);
        if (*taken)
            message_fail("two profiles would become %s; filter them into separate folders", name);
        if (lstat(name, &status) == 0)
            message_fail("%s exists already; name another folder with -o", name);
        *taken = &names;
    }
}

static bool write_copy(struct record_filter *selection, const struct process *process,
                       const char *name)
{
    int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    FILE *out = file < 0 ? NULL : fdopen(file, "w");
    if (!out)
        message_fail("cannot write %s: %s", name, strerror(errno));
    bool copied = filter_copy(selection, process->file_name, out);
    stored_write(out, process);
    bool written = !ferror(out);
    if (fclose(out) || !written) {
        message_print("cannot write %s: %s", name, strerror(errno));
        copied = false;
    }
    if (!copied)
        unlink(name);
    return copied;
}

static int filter(const struct arguments *arguments)
{
    const char *folder = command_flag(arguments, "output");
    if (!command_flag(arguments, "keep-func-ids") && !command_flag(arguments, "keep-func"))
        command_refuse(arguments, "say what to keep, with --keep-func or --keep-func-ids");
    if (!folder)
        command_refuse(arguments, "name a folder for the copies with -o");
    path_list files = load_paths(arguments, arguments->operands, arguments->operand_count);
    check_files(arguments, &files);
    struct model model = {0};
    load_model(arguments, &files, READER_CALL_PATHS, &model);
    struct record_filter selection = {.model = &model,
                                      .wanted = wanted_contexts(arguments, &model),
                                      .context_count = model.contexts.count};
    command_make_folder(arguments, folder);
    bool copied = true;
    LIST_EACH (process, model.processes) {
        progress_step("copying profiles", (*process)->index, model.processes.count);
        copied &= write_copy(&selection, *process, copy_name(arguments, (*process)->file_name));
    }
    progress_hide();
    if (copied)
        printf("Kept %s and dropped %s, in %s.\n", phrase_plural(selection.kept, "record").text,
               phrase_count(selection.dropped).text, phrase_safe(folder).text);
    model_release(&model);
    return copied ? STATUS_OK : STATUS_TROUBLE;
}

static const struct flag flags[] = {
    {"keep-func-ids", 0, "3,7", "keep these functions, by the IDs of 'redspy functions'"},
    {"keep-func", 0, "GLOB", "keep the functions that match; both may be repeated"},
    {"output", 'o', "DIR", "the folder for the copies"},
    LOAD_FLAG_RAW_NAMES,
    {0},
};

const struct command filter_command = {
    .name = "filter",
    .operands = "-o DIR [PATH...]",
    .summary = "Copy profiles, keeping the records that pass through chosen functions",
    .flags = flags,
    .run = filter,
};
