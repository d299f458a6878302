#include "examine/host.h"

#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/message.h"
#include "examine/examination.h"
#include "measure/heap_pages.h"
#include "measure/request.h"
#include "profile/process.h"
#include "watch/remote.h"

enum { MOST_RECORD_BYTES = 65536, TARGETS_AT_ONCE = 512 };

static void *copy_array(struct examination *examination, uintptr_t address, uint64_t count,
                        size_t size)
{
    void *copy = pool_allocate(&examination->model.pool, count + 1, size);
    if (count && !examination->source->read_table(examination->source, copy, address, count * size))
        message_fail("cannot read the process that is to be examined");
    return copy;
}

/* ---- Modules and threads */

static void list_modules(struct examination *examination, const struct request *request)
{
    struct pool *pool = &examination->model.pool;
    struct reading reading = {0};
    struct process process = {0};
    const struct module_place *places =
        copy_array(examination, request->modules, request->module_count, sizeof *places);
    for (size_t i = 0; i < request->module_count; i++) {
        if (places[i].record_bytes >= MOST_RECORD_BYTES)
            continue;
        char *text =
            copy_array(examination, (uintptr_t)places[i].record, places[i].record_bytes, 1);
        text[places[i].record_bytes] = '}';
        json_t *json = json_loadb(text, places[i].record_bytes + 1, 0, NULL);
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

/* The kernel tells where a sleeping thread is, but only to one that might trace it. */
static void list_threads(struct examination *examination, const struct request *request)
{
    *LIST_ADD(&examination->model.pool, examination->threads) = request->registers;
    glob_t files = {0};
    glob(phrase_format("/proc/%d/task/*/syscall", request->pid).text, 0, NULL, &files);
    struct phrase waiting = phrase_format("/task/%d/", request->thread_id);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *file =
            strstr(files.gl_pathv[i], waiting.text) ? NULL : fopen(files.gl_pathv[i], "re");
        struct thread_registers thread = {.known = 1 << REGISTER_SP | 1 << REGISTER_PC};
        for (uint64_t word;
             file && fscanf(file, "%" SCNx64, &word) == 1;) { /* NOLINT(cert-err34-c) */
            thread.values[REGISTER_SP] = thread.values[REGISTER_PC];
            thread.values[REGISTER_PC] = word;
        }
        if (thread.values[REGISTER_SP])
            *LIST_ADD(&examination->model.pool, examination->threads) = thread;
        if (file)
            fclose(file);
    }
    globfree(&files);
}

static context_id step_out(const struct examination *examination, context_id context,
                           struct examined_frame *frame)
{
    struct source *source = examination->source;
    struct tree_node node = source->read_frame(source, context);
    struct module_place place = remote_place(source, node.point);
    *frame = (struct examined_frame){NULL, place.offset};
    LIST_EACH (module, examination->modules)
        frame->module = module->id == place.module_id ? module : frame->module;
    return node.parent > TREE_PARTIAL_ROOT ? node.parent : 0;
}

/* ---- Blocks */

typedef LIST(struct examined_block) block_list;

static int compare_blocks(const void *left, const void *right)
{
    return ORDER(((const struct examined_block *)left)->start,
                 ((const struct examined_block *)right)->start);
}

/* Those that have a record, by address. */
static block_list list_targets(struct examination *examination, struct source *holder,
                               const struct request *request, struct pool *scratch)
{
    static struct target targets[TARGETS_AT_ONCE];
    struct pool *pool = &examination->model.pool;
    size_t count = request->target_count;
    block_list blocks = {pool_allocate(scratch, count + 1, sizeof *blocks.items), count, count};
    struct block_origin_facts *origins = pool_allocate(pool, count + 1, sizeof *origins);
    examination->origins.items = origins;
    examination->origins.count = examination->origins.capacity = count + 1;
    origins->site = EXAMINED_NO_SITE;
    for (uint32_t i = 0; i < count; i++) {
        const struct target *target = &targets[i % TARGETS_AT_ONCE];
        if (target == targets)
            holder->read_table(holder, targets, request->targets + i * sizeof *target,
                               (count - i < TARGETS_AT_ONCE ? count - i : TARGETS_AT_ONCE) *
                                   sizeof *target);
        const struct block *block = &target->block;
        blocks.items[i] = (struct examined_block){block->start, block->bytes, i + 1, block->kind};
        origins[i + 1] = (struct block_origin_facts){target->resident_bytes, block_weight(block),
                                                     block->context, EXAMINED_NO_SITE, *block};
    }
    struct site *sites = pool_allocate(scratch, request->site_count + 1, sizeof *sites);
    holder->read_table(holder, sites, request->sites, request->site_count * sizeof *sites);
    examination->site_count = request->site_count;
    for (size_t site = 0; site < request->site_count; site++) {
        size_t first = ((uintptr_t)sites[site].targets - request->targets) / sizeof *targets;
        for (size_t i = first; i < first + sites[site].count && i < count; i++)
            origins[i + 1].site = (uint16_t)site;
    }
    LIST_SORT(blocks, compare_blocks);
    return blocks;
}

struct merger {
    struct examination *examination;
    block_list recorded;
    size_t next;
};

/* Not in the pool, which would keep every smaller copy of a list of millions. */
static void add_block(struct examination *examination, struct examined_block block)
{
    LIST_PUSH(examination->source, examination->blocks, block);
}

static void add_small_block(void *argument, uintptr_t start, uint64_t bytes)
{
    struct merger *merger = argument;
    bool has_record = false;
    for (; merger->next < merger->recorded.count; merger->next++) {
        struct examined_block *block = &merger->recorded.items[merger->next];
        if (block->start > start)
            break;
        has_record = block->start == start;
        block->bytes = has_record ? bytes : block->bytes;
        add_block(merger->examination, *block);
    }
    if (!has_record && bytes)
        add_block(merger->examination, (struct examined_block){start, bytes, 0, BLOCK_HEAP});
}

void host_list_blocks(struct examination *examination, struct source *holder,
                      const struct request *request)
{
    struct pool scratch = {0};
    struct source *source = examination->source;
    struct merger merger = {examination, list_targets(examination, holder, request, &scratch), 0};
    heap_pages_each_block(source, add_small_block, &merger);
    add_small_block(&merger, UINTPTR_MAX, 0);
    pool_release(&scratch);
    if (source->out_of_memory)
        message_fail("out of memory");
}

/* ---- The examination */

void host_yield(void)
{
    FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score) {
        fputs("1000", score);
        fclose(score);
    }
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
}

int host_examine(const char *address)
{
    struct remote remote;
    struct request request = {0};
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    host_yield();
    remote_adopt(&remote, REQUEST_MEMORY, REQUEST_PAGEMAP, REQUEST_SMAPS);
    source_copy(&remote.source, &request, strtoull(address, NULL, 16), sizeof request);
    remote.tables = request.tables;
    if (request.layout != REQUEST_LAYOUT || !remote_refresh(&remote))
        message_fail("--examine is for the library of this release; see 'redspy --help'");

    struct examination examination = {.source = &remote.source,
                                      .step_out = step_out,
                                      .effort_blocks = request.effort_blocks,
                                      .deadline_ms = (double)now.tv_sec * 1e3 +
                                                     (double)request.patience_ms * 2 / 3,
                                      .out = stdout};
    list_modules(&examination, &request);
    list_threads(&examination, &request);
    host_list_blocks(&examination, &remote.source, &request);
    examination_run(&examination);
    /* The host waits, so nothing is freed. */
    _exit(fflush(stdout) ? STATUS_TROUBLE : STATUS_OK);
}
