#include "profile/identity.h"

#include <inttypes.h>
#include <string.h>

#include "base/message.h"

enum { COMMAND_WIDTH = 60 };

static void **slot_of(struct pool *pool, struct table *table, const struct process *process,
                      double start_ms)
{
    uint64_t key[5] = {(uintptr_t)process->host, (uintptr_t)process->run, process->rank,
                       process->pid};
    memcpy(&key[4], &start_ms, sizeof start_ms);
    return table_slot(pool, table, key, sizeof key);
}

/* A copy may be filtered, or made while the process ran, so the fullest stays. */
static void set_copies_aside(struct pool *scratch, struct model *model)
{
    struct table fullest = {0};
    LIST_EACH (process, model->processes) {
        void **slot = slot_of(scratch, &fullest, *process, (*process)->start_ms);
        const struct process *rival = *slot;
        if (!rival || rival->records < (*process)->records)
            *slot = *process;
    }
    size_t kept = 0;
    LIST_EACH (process, model->processes) {
        const struct process *original =
            *slot_of(scratch, &fullest, *process, (*process)->start_ms);
        if (original == *process) {
            model->processes.items[kept++] = *process;
            continue;
        }
        message_print("skipping %s: it is a copy of %s", (*process)->file_name,
                      original->file_name);
        *LIST_ADD(&model->pool, model->copies) = (*process)->file_name;
    }
    model->processes.count = kept;
}

static int compare_processes(const void *left, const void *right)
{
    const struct process *a = *(struct process *const *)left, *b = *(struct process *const *)right;
    if (a->rank != b->rank)
        return ORDER(a->rank, b->rank);
    return a->start_ms != b->start_ms ? ORDER(a->start_ms, b->start_ms) : ORDER(a->index, b->index);
}

/* An ID that comes again after an exit is another process's. */
static void link_images(struct pool *scratch, struct model *model)
{
    struct table latest = {0};
    model->process_count = 0;
    LIST_EACH (process, model->processes) {
        void **slot = slot_of(scratch, &latest, *process, 0);
        const struct process *before = *slot;
        bool goes_on = before && before->ended_by_exec;
        (*process)->index = (size_t)(process - model->processes.items);
        (*process)->first_image = goes_on ? before->first_image : *process;
        model->process_count += !goes_on;
        *slot = *process;
    }
}

void identity_settle(struct model *model)
{
    struct pool scratch = {0};
    set_copies_aside(&scratch, model);
    LIST_SORT(model->processes, compare_processes);
    link_images(&scratch, model);
    pool_release(&scratch);
}

bool identity_note(struct pool *pool, struct table *seen, const struct process *image)
{
    size_t before = seen->count;
    table_slot(pool, seen, &image->first_image->index, sizeof image->index);
    return seen->count > before;
}

static struct phrase command_of(const struct process *process)
{
    struct phrase line = {""};
    for (size_t i = 0; i < process->command.count && strlen(line.text) <= COMMAND_WIDTH; i++)
        line = phrase_format("%s%s%s", line.text, i ? " " : "",
                             i ? process->command.items[i] : basename(process->command.items[i]));
    return phrase_cut(line.text, COMMAND_WIDTH);
}

struct phrase identity_in_full(const struct process *process)
{
    if (process->rank != MODEL_UNKNOWN)
        return phrase_format("%s (rank %" PRIu64 ")", command_of(process).text, process->rank);
    return phrase_format("%s (pid %" PRIu64 ")", command_of(process).text, process->pid);
}

struct phrase identity_in_short(const struct process *process)
{
    return process->rank != MODEL_UNKNOWN ? phrase_format("rank %" PRIu64, process->rank)
                                          : phrase_format("process %" PRIu64, process->pid);
}
