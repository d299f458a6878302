/* redspy snapshot */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/phrase.h"
#include "base/progress.h"
#include "commands/commands.h"
#include "commands/finish.h"
#include "commands/load.h"
#include "snapshot/core.h"
#include "snapshot/inspection.h"
#include "snapshot/live.h"

static void open_core(const struct arguments *arguments, struct subject *subject, const char *name)
{
    if (arguments->operand_count > 1)
        command_refuse(arguments, "give at most one executable after the core");
    subject->executable =
        arguments->operand_count
            ? realpath(arguments->operands[0], pool_allocate(&subject->pool, PATH_MAX, 1))
            : NULL;
    if (arguments->operand_count && !subject->executable)
        message_fail("cannot read %s: %s", arguments->operands[0], strerror(errno));
    int file = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        message_fail("cannot read %s: %s", name, strerror(errno));
    const char *fault = core_open(subject, file);
    if (fault)
        message_fail("%s %s", name, fault);
}

static void open_process(const struct arguments *arguments, struct subject *subject)
{
    char *end = NULL;
    long pid = arguments->operand_count == 1 ? strtol(arguments->operands[0], &end, 10) : 0;
    if (pid <= 0 || pid > INT_MAX || *end)
        command_refuse(arguments, "give the id of one process, or a core file after --core");
    live_open(subject, (pid_t)pid);
}

static int snapshot(const struct arguments *arguments)
{
    const char *core = command_flag(arguments, "core"), *label = command_flag(arguments, "label");
    struct ended_run run = {finish_new_run_id(arguments->pool), command_flag(arguments, "output"),
                            .quiet = command_flag(arguments, "quiet"),
                            .debuginfod = command_flag(arguments, "debuginfod"), .is_alone = true};
    struct inspection_request request = {
        phrase_as_utf8(arguments->pool, label ? label : "snapshot"), watcher_tolerance(),
        command_flag(arguments, "deep")};
    struct subject subject = {0};
    double start_ms = clock_ms_of(CLOCK_REALTIME);
    if (core)
        open_core(arguments, &subject, core);
    else
        open_process(arguments, &subject);
    if (run.folder)
        command_make_folder(arguments, run.folder);

    if (!run.quiet)
        progress_start();
    const char *lines = inspection_run(&subject, request);
    progress_stop();
    if (!core && !live_is_there(&subject))
        message_fail("process %d ended, or ran another program, while it was being read",
                     subject.pid);
    if (!lines)
        message_fail("%s holds no memory that can be read", core ? core : "the process");

    if (!run.folder)
        run.folder = command_make_new_folder(
            arguments, subject.command.count ? subject.command.items[0] : "snapshot");
    struct watched_image image = {subject.pid, subject.parent_pid, start_ms,
                                  .command = subject.command};
    json_t *settings = json_pack("{sb sb sf ss sf}", "scan", true, "deep", request.deep,
                                 "tolerance", request.tolerance, "subject",
                                 core ? "core" : "process", "stopped_ms", subject.stopped_ms);
    bool made = addenda_make_profile(&subject.pool, &image, run.folder, run.id, settings, lines);
    pool_release(&subject.pool);
    return made ? (int)finish_run(&run) : STATUS_TROUBLE;
}

static const struct flag flags[] = {
    {"core", 0, "FILE", "read that core file, and not a process"},
    {"label", 0, "TEXT", "the snapshot's label"},
    {"output", 'o', "DIR", "write the profile there, not to a new folder"},
    {"deep", 0, NULL, "read every small block, and not a sample"},
    {"quiet", 'q', NULL, "print no summary"},
    LOAD_FLAG_DEBUGINFOD,
    {0},
};

const struct command snapshot_command = {
    .name = "snapshot",
    .operands = "PID | --core FILE [EXECUTABLE]",
    .summary = "Profile the memory of a running process, or of a core file, as it is now",
    .flags = flags,
    .run = snapshot,
};
