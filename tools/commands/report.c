/* redspy report */
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"
#include "commands/load.h"
#include "findings/account.h"
#include "report/format.h"
#include "report/text.h"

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

static void require_snapshot(const struct arguments *arguments, const struct model *model)
{
    const char *choice = command_flag(arguments, "snapshot");
    if (!choice)
        return;
    LIST_EACH (process, model->processes)
        if (account_find_snapshot(*process, choice))
            return;
    message_fail("there is no snapshot '%s'; --snapshots lists them", choice);
}

static int report(const struct arguments *arguments)
{
    const struct format *format = chosen_format(arguments);
    bool lists = command_flag(arguments, "snapshots");
    if (lists && command_flag(arguments, "snapshot"))
        command_refuse(arguments, "give --snapshot or --snapshots, not both");
    if (lists && strcmp(format->name, "text") != 0 && strcmp(format->name, "json") != 0)
        command_refuse(arguments, "--snapshots lists them as text or json, not %s", format->name);
    struct report *loaded = load_report(arguments, arguments->operands, arguments->operand_count);
    require_snapshot(arguments, loaded->model);
    load_protect_profiles(arguments, loaded->model);
    FILE *out = command_open_output(arguments);
    if (format->is_binary && isatty(fileno(out)))
        command_refuse(arguments, "%s is not for a terminal; name a file with -o", format->name);
    /* JSON always lists them. */
    (lists && format->write == text_write ? text_write_snapshots : format->write)(out, loaded);
    int status = command_close_output(arguments, out);
    model_release(loaded->model);
    return status;
}

static const struct flag flags[] = {
    {"format", 0, "FORMAT",
     "text (default), json, html, sarif, pprof, folded, folded-work, callgrind, cctlib"},
    {"output", 'o', "FILE", "write there, not to standard output"},
    LOAD_FLAG_ALL,
    {"snapshot", 0, "N|LABEL|last", "show that moment, not the peak"},
    {"snapshots", 0, NULL, "list the snapshots"},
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
