#include "profile/header.h"

#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/heap.h"
#include "base/system.h"
#include "state/settings.h"

enum { FORMAT_VERSION = 2 };

/* The arguments one after another, each with its NUL. */
static char *command;
static size_t command_bytes;

static uint64_t start_ns;

void header_remember_command(int argument_count, char *const *arguments)
{
    size_t bytes = 0;
    for (int i = 0; i < argument_count; i++)
        bytes += strlen(arguments[i]) + 1;
    command = heap_allocate(HEAP_CONTEXTS, bytes);
    for (int i = 0; command && i < argument_count; i++)
        command_bytes = (size_t)(stpcpy(command + command_bytes, arguments[i]) + 1 - command);
}

const char *header_program_name(void)
{
    return command_bytes ? basename(command) : "";
}

const char *header_host_name(void)
{
    static struct utsname names = {.nodename = "unknown"};
    system_call(SYS_uname, &names);
    for (char *slash; (slash = strchr(names.nodename, '/'));)
        *slash = '_';
    return names.nodename;
}

static void describe_settings(struct record *record)
{
    record_open_object(record, "settings");
    record_bool(record, "scan", settings.scan);
    record_bool(record, "deep", settings.deep);
    if (settings.every_seconds > 0)
        record_real(record, "every", settings.every_seconds);
    else
        record_null(record, "every");
    record_open_array(record, "probes");
    for (unsigned kind = 0; kind < ALL_PROBES; kind++)
        if ((settings.probes | settings.work << PROBE_KINDS) >> kind & 1)
            record_text(record, NULL, settings_probe_names[kind]);
    record_close_array(record);
    record_real(record, "tolerance", settings.tolerance);
    record_count(record, "max_ranges", settings.max_ranges);
    record_close_object(record);
}

void header_note_start(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    start_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t header_start_ns(void)
{
    return start_ns;
}

void header_begin(struct record *record)
{
    record_begin(record, "header");
    record_text(record, "format", "redspy-profile");
    record_count(record, "version", FORMAT_VERSION);
    record_text(record, "redspy", REDSPY_VERSION);
    record_text(record, "host", header_host_name());
    record_integer(record, "pid", system_process_id());
    long parent = system_call(SYS_getppid);
    record_integer(record, "parent_pid", parent < 0 ? 0 : parent);
    if (settings.rank < 0)
        record_null(record, "rank");
    else
        record_integer(record, "rank", settings.rank);
    record_text(record, "run", settings.run);
    record_milliseconds(record, "start_ms", start_ns);
    record_open_array(record, "command");
    for (size_t at = 0; at < command_bytes; at += strlen(command + at) + 1)
        record_text(record, NULL, command + at);
    record_close_array(record);
    describe_settings(record);
}
