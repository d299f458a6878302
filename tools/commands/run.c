/* redspy run */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include <sys/stat.h>
#include <unistd.h>

#include "commands/child.h"
#include "commands/commands.h"
#include "commands/finish.h"
#include "commands/load.h"
#include "commands/preload.h"
#include "commands/seccomp.h"
#include "profile/job.h"
#include "profile/probes.h"
#include "profile/work.h"
#include "symbols/blind.h"

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127 };

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Passes on a flag whose value is a number above 0 and at most `limit`. */
static void pass_number(const struct arguments *arguments, const char *flag, const char *name,
                        double limit, const char *what)
{
    const char *text = command_flag(arguments, flag);
    if (!text)
        return;
    char *end;
    double number = strtod(text, &end);
    if (*end || text[strspn(text, "0123456789.eE+-")] || !(number > 0 && number <= limit))
        command_refuse(arguments, "--%s takes %s, not '%s'", flag, what, text);
    setenv(name, text, 1);
}

/* All the values of a repeated flag, or NULL. */
static const char *joined(const struct arguments *arguments, const char *name, char separator)
{
    const char *all = NULL;
    LIST_EACH (flag, arguments->flags)
        if (!strcmp(flag->name, name))
            all = all ? pool_format(arguments->pool, "%s%c%s", all, separator, flag->value)
                      : flag->value;
    return all;
}

static bool is_probe(const char *name)
{
    for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
        if (!strcmp(name, probes_names[kind]))
            return true;
    return work_is_probe(name);
}

static void pass_probes(const struct arguments *arguments)
{
    const char *probes = joined(arguments, "probe", ',');
    char *rest = pool_copy(arguments->pool, probes);
    for (const char *probe; (probe = strsep(&rest, ","));)
        if (!is_probe(probe))
            command_refuse(arguments, "--probe takes div, fence, stores, loads and calls, not '%s'",
                           probe);
    if (probes)
        setenv("REDSPY_PROBES", probes, 1);
    const char *modules = joined(arguments, "probe-module", ':');
    if (modules && !variable("REDSPY_PROBES"))
        command_refuse(arguments, "--probe-module narrows --probe, which is not given");
    if (modules)
        setenv("REDSPY_PROBE_MODULES", modules, 1);
}

static void pass_settings(const struct arguments *arguments)
{
    pass_number(arguments, "tolerance", "REDSPY_TOLERANCE", 0.5, "a number above 0, up to 0.5");
    pass_number(arguments, "every", "REDSPY_EVERY", 1e6, "seconds above 0, up to a million");
    pass_probes(arguments);
    const char *ranges = command_flag(arguments, "max-ranges");
    if (ranges && (!*ranges || ranges[strspn(ranges, "0123456789")] || strlen(ranges) > 9))
        command_refuse(arguments, "--max-ranges takes a count, or 0 for all, not '%s'", ranges);
    if (ranges)
        setenv("REDSPY_MAX_RANGES", ranges, 1);
    if (command_flag(arguments, "no-scan") && command_flag(arguments, "every"))
        command_refuse(arguments, "--every times the scan, which --no-scan turns off");
    if (command_flag(arguments, "no-scan") && command_flag(arguments, "deep"))
        command_refuse(arguments, "--deep deepens the scan, which --no-scan turns off");
    if (command_flag(arguments, "no-scan"))
        setenv("REDSPY_SCAN", "0", 1);
    if (command_flag(arguments, "deep"))
        setenv("REDSPY_DEEP", "1", 1);
    if (command_flag(arguments, "quiet"))
        setenv("REDSPY_QUIET", "1", 1);
}

/* The ranks of a job share one new folder. */
static const char *chosen_folder(const struct arguments *arguments)
{
    const char *named = command_flag(arguments, "output");
    named = named ? named : variable("REDSPY_OUTPUT");
    struct job job;
    return !named && job_find(&job) ? pool_format(arguments->pool, JOB_FOLDER_PREFIX "%s", job.id)
                                    : named;
}

static void mark_run(struct pool *pool, struct ended_run *run)
{
    char absolute[PATH_MAX];
    if (!realpath(run->folder, absolute))
        message_fail("cannot start a run in %s: %s", run->folder, strerror(errno));
    run->id = finish_new_run_id(pool);
    setenv("REDSPY_OUTPUT", absolute, 1);
    setenv("REDSPY_RUN", pool_format(pool, "%s:0:%s", run->id, absolute), 1);
}

static void prepare_preload(const struct arguments *arguments)
{
    const char *program = child_find_program(arguments->pool, arguments->operands[0]);
    struct blind_spot spot = program ? blind_spot_of(program) : (struct blind_spot){0};
    if (spot.reason)
        message_print("%s %s", arguments->operands[0], spot.reason);
    if (!spot.forbids_preload)
        preload_library(arguments->pool);
}

static void finish(const void *run)
{
    finish_run(run);
}

static int run(const struct arguments *arguments)
{
    if (!arguments->operand_count)
        command_refuse(arguments, "give the command to profile, as in 'redspy run -- ./program'");
    pass_settings(arguments);
    prepare_preload(arguments);
    seccomp_try_filters();

    const char *named = chosen_folder(arguments), *quiet = variable("REDSPY_QUIET");
    if (named)
        command_make_folder(arguments, named);
    struct ended_run ended = {
        .folder = named ? named : command_make_new_folder(arguments, arguments->operands[0]),
        .cctlib_prefix = variable("CCTLIB_CLIENT_OUTPUT_FILE"),
        .quiet = quiet && !strcmp(quiet, "1"),
        .debuginfod = command_flag(arguments, "debuginfod"),
    };
    mark_run(arguments->pool, &ended);

    int error = child_run(arguments->operands, &ended.child, (struct sequel){finish, &ended});
    if (error)
        message_print("cannot run %s: %s", arguments->operands[0], strerror(error));
    if (!named)
        rmdir(ended.folder); /* only if it is empty */
    if (error)
        return error == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
    return child_exit_like(ended.child.status);
}

static const struct flag flags[] = {
    {"output", 'o', "DIR", "write profiles there, not to a new folder"},
    {"no-scan", 0, NULL, "do not scan memory"},
    {"deep", 0, NULL, "read small blocks too, and lift the time budget"},
    {"every", 0, "SECONDS", "also scan this often, from a helper thread"},
    {"probe", 0, "LIST", "watch any of div, fence, stores, loads and calls"},
    {"probe-module", 0, "GLOB", "probe only these binaries; may be repeated"},
    {"tolerance", 0, "T", "how far apart approximately equal values may be (0.01)"},
    {"max-ranges", 0, "N", "index ranges kept in each list (64); 0 keeps all"},
    {"quiet", 'q', NULL, "print no summary"},
    LOAD_FLAG_DEBUGINFOD,
    {0},
};

const struct command run_command = {
    .name = "run",
    .operands = "[--] COMMAND...",
    .summary = "Profile a command and the processes that it starts, and exit as it did",
    .flags = flags,
    .wraps = true,
    .run = run,
};
