#include "examine/host.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/message.h"
#include "examine/targets.h"
#include "examine/waits.h"
#include "measure/python.h"
#include "profile/process.h"
#include "watch/remote.h"

static void list_modules(struct examination *examination, const struct request *request)
{
    struct source *source = examination->source;
    struct pool *pool = &examination->model.pool;
    struct reading reading = {0};
    struct process process = {0};
    for (size_t i = 0; i < request->module_count; i++) {
        struct module_place place;
        if (!source->read_table(source, &place, request->modules + i * sizeof place, sizeof place))
            message_fail("cannot read the process that is to be examined");
        json_t *json = remote_place_record(source, &place);
        if (json)
            process_parse_module(
                (struct record){json, "module", &examination->model, &process, pool, &reading});
        json_decref(json);
    }
    LIST_EACH (module, process.modules)
        *LIST_ADD(pool, examination->modules) =
            (struct examined_module){module->binary, module->id, module->bias};
    pool_release(&reading.pool);
}

static void list_threads(struct examination *examination, const struct request *request)
{
    struct pool *pool = &examination->model.pool;
    thread_list threads = waits_list_threads(pool, request->pid);
    *LIST_ADD(pool, examination->threads) = request->registers;
    LIST_EACH (thread, threads) {
        struct wait wait = waits_read(request->pid, *thread);
        if (wait.sleeps && *thread != request->thread_id)
            *LIST_ADD(pool, examination->threads) = wait.registers;
    }
}

void host_yield(void)
{
    FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score) {
        fputs("1000", score);
        fclose(score);
    }
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
}

/* The host's number may be another's here, if it has made a namespace for its children. */
static bool can_read_directly(const struct request *request, uintptr_t address)
{
    struct request copy;
    return process_vm_readv(request->pid, &(struct iovec){&copy, sizeof copy}, 1,
                            &(struct iovec){(void *)address, sizeof copy}, 1, 0) == sizeof copy &&
           copy.pid == request->pid && copy.tables == request->tables &&
           copy.targets == request->targets;
}

int host_examine(const char *address)
{
    struct remote remote;
    struct request request = {0};
    double began_ms = clock_now_ms();
    host_yield();
    pool_expect_much();
    remote_adopt(&remote, REQUEST_MEMORY, REQUEST_PAGEMAP, -1);
    source_copy(&remote.source, &request, strtoull(address, NULL, 16), sizeof request);
    remote.tables = request.tables;
    if (request.layout != REQUEST_LAYOUT || !remote_refresh(&remote))
        message_fail("--examine is for the library of this release; see 'redspy --help'");

    if (!remote.source.shares_pages && can_read_directly(&request, strtoull(address, NULL, 16)))
        remote.direct_pid = request.pid;

    struct examination examination = {.source = &remote.source,
                                      .effort_blocks = request.effort_blocks,
                                      .deadline_ms = began_ms + (double)request.patience_ms * 2 / 3,
                                      .allows_threads = true,
                                      .out = stdout};
    if (!python_of(&remote.source).is_program) { /* for the typed walk */
        list_modules(&examination, &request);
        list_threads(&examination, &request);
    }
    targets_list(&examination, &remote.source, &request);
    examination_run(&examination);
    /* The host waits, so nothing is freed. */
    _exit(fflush(stdout) ? STATUS_TROUBLE : STATUS_OK);
}
