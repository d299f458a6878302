/* redspy report */
#include <string.h>

#include "commands/commands.h"
#include "commands/load.h"
#include "report/format.h"

static const struct format *chosen_format(const struct arguments *arguments)
{
    const char *name = command_flag(arguments, "format"), *known = "";
    for (const struct format *format = format_table; !name && format->name; format++)
        if (command_output_has_suffix(arguments, format->name))
            return format;
    for (const struct format *format = format_table; format->name; format++) {
        if (!name || !strcmp(name, format->name))
            return format;
        known = pool_format(arguments->pool, "%s%s%s", known, *known ? ", " : "", format->name);
    }
    command_refuse(arguments, "unknown format '%s': --format takes %s", name, known);
}

static int report(const struct arguments *arguments)
{
    const struct format *format = chosen_format(arguments);
    struct report *loaded = load_report(arguments, arguments->operands, arguments->operand_count);
    load_protect_profiles(arguments, loaded->model);
    FILE *out = command_open_output(arguments);
    format->write(out, loaded);
    int status = command_close_output(arguments, out);
    model_release(loaded->model);
    return status;
}

static const struct flag flags[] = {
    {"format", 0, "FORMAT", "text (the default), json, html, folded, callgrind or cctlib"},
    {"output", 'o', "FILE", "write there, not to standard output"},
    LOAD_FLAG_ALL,
    {"overhead", 0, NULL, "show what profiling cost"},
    LOAD_FLAG_RAW_NAMES,
    LOAD_FLAG_DEBUGINFOD,
    {0},
};

const struct command report_command = {
    .name = "report",
    .operands = "[PATH...]",
    .summary = "Show profiles, or folders of them; by default the newest run here",
    .flags = flags,
    .run = report,
};
