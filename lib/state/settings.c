#include "state/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/descriptor.h"
#include "base/heap.h"
#include "base/log.h"
#include "base/self.h"
#include "base/system.h"

struct settings settings = {
    .scan = true, .budget_percent = 3, .tolerance = 0.01, .max_ranges = 64, .rank = -1};

const char *settings_look_up(char *const *environment, const char *name)
{
    size_t length = strlen(name);
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return (*environment)[length + 1] ? *environment + length + 1 : NULL;
    return NULL;
}

static bool parse_count(const char *text, long *count)
{
    if (!text || *text < '0' || *text > '9')
        return false;
    char *end;
    errno = 0;
    long value = strtol(text, &end, 10);
    if (*end || errno)
        return false;
    *count = value;
    return true;
}

static bool parse_positive(const char *text, double largest, double *number)
{
    char *end;
    double value = strtod(text, &end);
    if (*end || !(value > 0 && value <= largest))
        return false;
    *number = value;
    return true;
}

static bool parse_switch(const char *text, bool *on)
{
    if (strcmp(text, "0") != 0 && strcmp(text, "1") != 0)
        return false;
    *on = *text == '1';
    return true;
}

static bool parse_scan(const char *text)
{
    return parse_switch(text, &settings.scan);
}

static bool parse_quiet(const char *text)
{
    return parse_switch(text, &settings.quiet);
}

static bool parse_deep(const char *text)
{
    return parse_switch(text, &settings.deep);
}

static bool parse_budget(const char *text)
{
    long percent;
    if (!parse_count(text, &percent) || percent > 50)
        return false;
    settings.budget_percent = (unsigned)percent;
    return true;
}

static bool parse_every(const char *text)
{
    return parse_positive(text, 1e6, &settings.every_seconds);
}

static bool parse_tolerance(const char *text)
{
    return parse_positive(text, 0.5, &settings.tolerance);
}

static bool parse_max_ranges(const char *text)
{
    long count;
    if (!parse_count(text, &count))
        return false;
    settings.max_ranges = (size_t)count;
    return true;
}

#define PROBE_NAME(number, name, module) name,
const char *const settings_probe_names[ALL_PROBES] = {PROBE_ROWS(PROBE_NAME) WORK_ROWS(PROBE_NAME)};

static bool parse_probes(const char *text)
{
    unsigned probes = 0;
    while (*text) {
        size_t length = strcspn(text, ",");
        unsigned kind = 0;
        while (kind < ALL_PROBES && (strlen(settings_probe_names[kind]) != length ||
                                     strncmp(text, settings_probe_names[kind], length) != 0))
            kind++;
        if (kind == ALL_PROBES)
            return false;
        probes |= 1U << kind;
        text += length + (text[length] == ',');
    }
    settings.probes = probes % (1U << PROBE_KINDS);
    settings.work = probes >> PROBE_KINDS;
    return true;
}

static bool parse_probe_modules(const char *text)
{
    settings.probe_modules = heap_copy_text(HEAP_PROBES, text);
    return settings.probe_modules;
}

static bool parse_cctlib_prefix(const char *text)
{
    static char prefix[PATH_MAX];
    if (!settings_make_absolute(prefix, text))
        return false;
    settings.cctlib_prefix = prefix;
    settings.max_ranges = 0;
    return true;
}

static const struct variable {
    const char *name;
    bool (*parse)(const char *text);
    const char *takes;
} variables[] = {
    {"REDSPY_SCAN", parse_scan, "0 or 1"},
    {"REDSPY_QUIET", parse_quiet, "0 or 1"},
    {"REDSPY_DEEP", parse_deep, "0 or 1"},
    {"REDSPY_BUDGET", parse_budget, "a whole percentage from 0 to 50"},
    {"REDSPY_EVERY", parse_every, "a number of seconds above 0 and at most 1000000"},
    {"REDSPY_TOLERANCE", parse_tolerance, "a number above 0 and at most 0.5"},
    {"REDSPY_MAX_RANGES", parse_max_ranges, "a whole number, 0 to keep all ranges"},
    {"REDSPY_PROBES", parse_probes, "a list of div, fence, stores, loads and calls"},
    {"REDSPY_PROBE_MODULES", parse_probe_modules, "patterns separated by ':'"},
    /* After REDSPY_MAX_RANGES, which it overrides. */
    {"CCTLIB_CLIENT_OUTPUT_FILE", parse_cctlib_prefix, "a path of under 4096 bytes"},
};

bool settings_make_absolute(char absolute[PATH_MAX], const char *path)
{
    size_t length = 0;
    if (*path != '/') {
        *absolute = '\0';
        if (system_call(SYS_getcwd, absolute, PATH_MAX) < 0 || *absolute != '/')
            return false;
        length = strlen(absolute);
        if (strcmp(path, ".") == 0)
            return true;
    }
    const char *separator = length > 1 ? "/" : "";
    int added = snprintf(absolute + length, PATH_MAX - length, "%s%s", separator, path);
    return (size_t)added < PATH_MAX - length;
}

/* REDSPY_RUN is ID:PID:FOLDER. */
static bool join_run(const char *mark)
{
    if (!mark || strspn(mark, "0123456789abcdef") != RUN_ID_DIGITS || mark[RUN_ID_DIGITS] != ':')
        return false;
    char *folder;
    long printer = strtol(mark + RUN_ID_DIGITS + 1, &folder, 10);
    if (*folder != ':' || !settings_make_absolute(settings.output, folder + 1))
        return false;
    memcpy(settings.run, mark, RUN_ID_DIGITS);
    settings.printer_pid = (pid_t)printer;
    return true;
}

static void found_run(const char *output)
{
    /* The kernel's random bytes seed the stack protector, so only a hash of them may be shown. */
    uint64_t random[2];
    memcpy(random, (const void *)getauxval(AT_RANDOM), sizeof random);
    uint64_t id = (random[0] * GOLDEN_FACTOR ^ random[1]) + system_now_ns();
    snprintf(settings.run, sizeof settings.run, "%016" PRIx64, id);
    settings.founded_run = true;
    settings.printer_pid = system_process_id();
    if (!settings_make_absolute(settings.output, output ? output : ".")) {
        log_warn("REDSPY_OUTPUT takes a folder whose whole path is known and under 4096 bytes; "
                 "nothing will be recorded");
        *settings.output = '\0';
    }
}

/* The steps that are started from such a shell inherit the variable, but not the terminal. */
static bool is_under_slurm_terminal(char *const *environment)
{
    struct descriptor terminal;
    if (!settings_look_up(environment, "SLURM_PTY_PORT"))
        return false;
    descriptors_lock();
    bool opened = descriptor_open(&terminal, "/dev/tty", O_RDONLY) == 0;
    descriptor_close(&terminal);
    descriptors_unlock();
    return opened;
}

/* To Slurm, the shell of `srun --pty` is task 0. tools/profile/job.c has the same rules. */
static void read_rank(char *const *environment)
{
    static const char *const names[] = {"PMI_RANK", "PMIX_RANK", "SLURM_PROCID"};
    if (parse_count(settings_look_up(environment, "OMPI_COMM_WORLD_RANK"), &settings.rank) ||
        (!settings_look_up(environment, "MPI_LOCALRANKID") && is_under_slurm_terminal(environment)))
        return;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (parse_count(settings_look_up(environment, names[i]), &settings.rank))
            break;
}

void settings_read(char *const *environment)
{
    if (getauxval(AT_SECURE)) {
        log_warn("this program runs with raised privileges, so nothing will be recorded");
        settings.scan = false;
        return;
    }
    if (!join_run(settings_look_up(environment, "REDSPY_RUN")))
        found_run(settings_look_up(environment, "REDSPY_OUTPUT"));

    long main_pid = settings.printer_pid;
    if (!main_pid)
        parse_count(settings_look_up(environment, "REDSPY_MAIN_PID"), &main_pid);
    settings.main_pid = (pid_t)main_pid;
    long command_pid = 0, tried_filters = 0;
    parse_count(settings_look_up(environment, "REDSPY_COMMAND_PID"), &command_pid);
    settings.command_pid = (pid_t)command_pid;
    parse_count(settings_look_up(environment, "REDSPY_TRIED_FILTERS"), &tried_filters);
    self_note_tried_filters((uint64_t)tried_filters);

    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *text = settings_look_up(environment, variables[i].name);
        /* One warning for a run, not one for each of its processes. */
        if (text && !variables[i].parse(text) &&
            (settings.founded_run || (!settings.printer_pid && main_pid == system_process_id())))
            log_warn("ignoring %s=%.200s: it takes %s", variables[i].name, text,
                     variables[i].takes);
    }

    read_rank(environment);
}
