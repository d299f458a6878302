/* redspy diff */
#include "report/diff.h"

#include <string.h>

#include "commands/commands.h"
#include "commands/load.h"

static int diff(const struct arguments *arguments)
{
    const char *format = command_flag(arguments, "format");
    bool as_json = format ? !strcmp(format, "json") : command_output_has_suffix(arguments, "json");
    if (format && !as_json && strcmp(format, "text") != 0)
        command_refuse(arguments, "unknown format '%s': --format takes text, json", format);
    if (arguments->operand_count != 2)
        command_refuse(arguments, "give two profiles or folders, the old and then the new");
    if (!strcmp(arguments->operands[0], "-") && !strcmp(arguments->operands[1], "-"))
        command_refuse(arguments, "only one of the two runs can come from standard input");

    struct report *before = load_report(arguments, arguments->operands, 1);
    struct report *after = load_report(arguments, arguments->operands + 1, 1);
    struct changes changes = changes_between(arguments->pool, before, after);
    load_protect_profiles(arguments, before->model);
    load_protect_profiles(arguments, after->model);
    FILE *out = command_open_output(arguments);
    (as_json ? diff_write_json : diff_write_text)(out, &changes);
    int status = command_close_output(arguments, out);
    model_release(before->model);
    model_release(after->model);
    return status;
}

static const struct flag flags[] = {
    {"format", 0, "FORMAT", "text (the default) or json"},
    {"output", 'o', "FILE", "write there, not to standard output"},
    {"all", 0, NULL, "also show what is small or unchanged"},
    LOAD_FLAG_DEBUGINFOD,
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "Show the findings that are new, gone, grown or shrunk between two runs",
    .flags = flags,
    .run = diff,
};
