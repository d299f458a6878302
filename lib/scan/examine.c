/*
 * A helper that shares our memory, but none of the host's descriptors, opens its own /proc files
 * and hands them to the command. So reading needs no right to trace, and the host's table of
 * descriptors is never touched.
 */
#include "scan/examine.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/helper.h"
#include "base/system.h"
#include "context/module_file.h"
#include "context/python.h"
#include "measure/packaged.h"
#include "measure/request.h"
#include "objects/symbols.h"
#include "profile/profile.h"
#include "scan/publish.h"

enum { PATIENCE_MS = 15000, BYTES_PER_MS = 10000 };

static char *command_environment[2];
static bool has_failed;

void examine_prepare(char *const *environment)
{
    static const char needed[] = "LD_LIBRARY_PATH=";
    for (; *environment; environment++)
        if (!strncmp(*environment, needed, strlen(needed)))
            *command_environment = heap_copy_text(HEAP_CONTEXTS, *environment);
}

/* ---- Whether it can help */

static bool has_installed_debug_file(const struct module *module)
{
    char path[64 + 2 * MODULE_MAX_BUILD_ID] = "/usr/lib/debug/.build-id/";
    for (size_t i = 0; i < module->build_id_bytes; i++)
        snprintf(path + strlen(path), 4, i ? "%02x" : "%02x/", module->build_id[i]);
    snprintf(path + strlen(path), sizeof ".debug", ".debug");
    return system_call(SYS_faccessat, AT_FDCWD, path, R_OK) == 0;
}

/* The system's libraries are no reason by themselves. */
static bool has_debug_information(const struct module *module)
{
    bool is_packaged = packaged_has_path(module->path);
    if (is_packaged && !module->executable)
        return false;
    struct file_image file = module_file_map(module);
    bool found = symbols_has_section(file.bytes, file.length, ".debug_info") ||
                 (module->executable && !is_packaged &&
                  symbols_has_section(file.bytes, file.length, ".gnu_debuglink"));
    module_file_unmap(file);
    return found || has_installed_debug_file(module);
}

static bool is_python(const struct module *module)
{
    return module == python_module;
}

/* A row for each examiner of tools/examine/examination.c. */
static bool (*const reasons[])(const struct module *module) = {is_python, has_debug_information};

static struct {
    bool found;
    uint32_t last_id; /* of the modules that have been asked about */
} search;

static void ask_about(const struct module *module, void *newest_id)
{
    for (size_t i = 0; i < COUNT_OF(reasons) && module->id > search.last_id && !module->ours; i++)
        search.found = search.found || reasons[i](module);
    if (module->id > *(uint32_t *)newest_id)
        *(uint32_t *)newest_id = module->id;
}

bool examine_can_help(void)
{
    uint32_t newest_id = search.last_id;
    if (!search.found)
        modules_each(ask_about, &newest_id);
    search.last_id = newest_id;
    return search.found && !has_failed;
}

/* ---- In the helpers, which share our memory and answer here */

struct spawn {
    struct request request;
    struct source *source;
    LIST_OF(struct module_place) modules;
    char path[PATH_MAX], address[24];
    int pipe[2];
    char *output;
    size_t output_bytes;
    const char *step; /* that failed */
    int error, status;
};

static bool succeeds(struct spawn *spawn, const char *step, long result)
{
    if (result < 0) {
        spawn->step = step;
        spawn->error = (int)-result;
    }
    return result >= 0;
}

static int become_command(void *argument)
{
    struct spawn *spawn = argument;
    const char *arguments[] = {"redspy", "--examine", spawn->address, NULL};
    system_call(SYS_dup2, spawn->pipe[1], STDOUT_FILENO);
    succeeds(spawn, spawn->path, -helper_exec(spawn->path, arguments, command_environment));
    return 0;
}

static void collect_output(struct spawn *spawn)
{
    uint64_t end_ms = system_now_ns() / 1000000 + spawn->request.patience_ms;
    for (long got = 1; got && !spawn->error;) {
        uint64_t now_ms = system_now_ns() / 1000000;
        struct pollfd pipe = {spawn->pipe[0], POLLIN, 0};
        size_t room = REQUEST_MOST_OUTPUT_BYTES - spawn->output_bytes;
        got = system_call(SYS_poll, &pipe, 1, now_ms < end_ms ? end_ms - now_ms : 0);
        if (got > 0)
            got = room ? system_call(SYS_read, pipe.fd, spawn->output + spawn->output_bytes, room)
                       : -EFBIG;
        else if (!got)
            got = -ETIMEDOUT;
        if (got != -EINTR && succeeds(spawn, "waiting for the command", got))
            spawn->output_bytes += (size_t)got;
    }
}

static int supervise(void *argument)
{
    static const char *const files[REQUEST_FILES_END] = {"/dev/null", "/dev/null", "/dev/null",
                                                         "/proc/self/mem", "/proc/self/pagemap"};
    static _Alignas(16) char stack[HELPER_STACK_BYTES];
    struct spawn *spawn = argument;
    /* The new table is empty from the start, so none of the host's files is ever held open. */
    if (!succeeds(spawn, "close_range", system_call(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE)))
        return 0;
    for (int i = 0; i < REQUEST_FILES_END; i++)
        if (!succeeds(spawn, files[i],
                      system_call(SYS_openat, AT_FDCWD, files[i],
                                  i < REQUEST_MEMORY ? O_RDWR : O_RDONLY)))
            return 0;
    if (!succeeds(spawn, "pipe2", system_call(SYS_pipe2, spawn->pipe, O_CLOEXEC)))
        return 0;
    helper_restore_default_action(SIGCHLD);
    int command = helper_start(become_command, spawn, SIGCHLD, stack + sizeof stack);
    if (!succeeds(spawn, "clone", command))
        return 0;
    system_call(SYS_close, spawn->pipe[1]);
    collect_output(spawn);
    if (spawn->error)
        system_call(SYS_kill, command, SIGKILL);
    spawn->status = helper_wait(command);
    return 0;
}

/* ---- In the host */

static void add_module(const struct module *module, void *argument)
{
    struct spawn *spawn = argument;
    LIST_PUSH(spawn->source, spawn->modules, module_place_of(module, module->start));
    if (module->ours)
        helper_find_command(spawn->path, module->path);
}

/* Those that a caller expects to be kept. The frame must last until the command has ended. */
ALWAYS_INLINE void capture(struct thread_registers *registers)
{
    __asm__ volatile("mov %%rbx, 8*3(%0); mov %%rbp, 8*6(%0); mov %%rsp, 8*7(%0);"
                     "mov %%r12, 8*12(%0); mov %%r13, 8*13(%0); mov %%r14, 8*14(%0);"
                     "mov %%r15, 8*15(%0); lea 0(%%rip), %%rax; mov %%rax, 8*16(%0)"
                     :
                     : "D"(registers->values)
                     : "rax", "memory");
    registers->known = 1 << REGISTER_BX | 1 << REGISTER_BP | 1 << REGISTER_SP | 0x1f << 12;
}

static void conclude(const struct spawn *spawn)
{
    has_failed = spawn->error || spawn->status;
    if (spawn->error)
        profile_notice(NOTICE_TYPES, "types are known only by allocation site: %s: %s", spawn->step,
                       system_error_text(spawn->error));
    else if (spawn->status)
        profile_notice(NOTICE_TYPES,
                       "types are known only by allocation site: the command that reads them %s",
                       WIFSIGNALED(spawn->status) ? "was killed" : "failed");
    if (has_failed || spawn->output_bytes < 2)
        return;
    struct record lines = {0};
    spawn->output[spawn->output_bytes - strlen("}\n")] = '\0'; /* which the commit adds */
    record_members(&lines, spawn->output);
    record_commit(&lines);
}

void examine_now(const struct inventory *inventory, uint64_t effort_blocks)
{
    static _Alignas(16) char stack[HELPER_STACK_BYTES];
    struct spawn spawn = {.source = inventory->measure.pages.source,
                          .output = system_map(REQUEST_MOST_OUTPUT_BYTES),
                          .status = -1};
    if (!spawn.output)
        return;
    modules_each(add_module, &spawn);
    uint64_t walked_bytes = effort_blocks == UINT64_MAX ? inventory->accounting.rss_bytes : 0;
    spawn.request = (struct request){.layout = REQUEST_LAYOUT,
                                     .tables = (uintptr_t)&published_tables,
                                     .pid = system_process_id(),
                                     .thread_id = (int32_t)system_call(SYS_gettid),
                                     .effort_blocks = effort_blocks,
                                     .patience_ms = PATIENCE_MS + walked_bytes / BYTES_PER_MS,
                                     .targets = (uintptr_t)inventory->targets.items,
                                     .sites = (uintptr_t)inventory->sites.items,
                                     .regions = (uintptr_t)inventory->measure.pages.regions.items,
                                     .runs = (uintptr_t)inventory->measure.pages.runs.items,
                                     .modules = (uintptr_t)spawn.modules.items,
                                     .target_count = inventory->targets.count,
                                     .site_count = inventory->sites.count,
                                     .region_count = inventory->measure.pages.regions.count,
                                     .run_count = inventory->measure.pages.runs.count,
                                     .module_count = spawn.modules.count};
    snprintf(spawn.address, sizeof spawn.address, "%" PRIxPTR, (uintptr_t)&spawn.request);
    capture(&spawn.request.registers);
    int helper = helper_start(supervise, &spawn, CLONE_FILES, stack + sizeof stack);
    if (succeeds(&spawn, "clone", helper))
        helper_wait(helper);
    conclude(&spawn);
    LIST_RELEASE(spawn.source, spawn.modules);
    system_unmap(spawn.output, REQUEST_MOST_OUTPUT_BYTES);
}
