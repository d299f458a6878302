/* redspy finish */
#include "commands/finish.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>

#include "base/progress.h"
#include "commands/commands.h"
#include "commands/load.h"
#include "profile/batch.h"
#include "profile/identity.h"
#include "profile/job.h"
#include "profile/stored.h"
#include "report/cctlib.h"
#include "report/text.h"
#include "symbols/names.h"
#include "symbols/resolve.h"

/* A file that was there before is left alone. The images of one process share a file. */
static bool write_cctlib_file(struct model *model, struct table *made, const char *prefix,
                              const struct process *process)
{
    const char *name =
        pool_format(&model->pool, "%s%s%" PRIu64, prefix, basename(process->host), process->pid);
    void **ours = table_slot(&model->pool, made, name, strlen(name));
    int file = open(name, O_WRONLY | O_NOFOLLOW | (*ours ? O_APPEND : O_CREAT | O_EXCL), 0600);
    FILE *out = file < 0 ? NULL : fdopen(file, "a");
    if (out) {
        *ours = made;
        cctlib_write_process(out, process);
        if (fclose(out) == 0)
            return true;
    }
    message_print("cannot write %s: %s", name, strerror(errno));
    return false;
}

static bool read_profiles(const struct ended_run *run, const path_list *files, struct model *model)
{
    bool succeeded = batch_read(model, files, READER_EVERYTHING, true);
    identity_settle(model);
    resolve_symbols(model, run->debuginfod);
    names_apply(model, false);
    progress_hide();
    return succeeded && files->count;
}

/* A process that crashes, or exits by the system call itself, cannot say so. */
static bool read_own_profiles(const struct ended_run *run, bool is_rank, struct model *model)
{
    for (bool has_endings = false;; has_endings = true) {
        path_list files = {0};
        if (run->id)
            (is_rank ? paths_of_rank : paths_of_run)(&model->pool, run->folder, run->id, &files);
        else
            paths_of_folder(&model->pool, run->folder, &files);
        paths_drop_empty(&files, &model->empty_profiles);
        bool succeeded = read_profiles(run, &files, model);
        if (has_endings || !addenda_add_endings(&run->child, model, run->folder, run->id))
            return succeeded;
        model_release(model);
    }
}

static bool store_results(const struct ended_run *run, struct model *model)
{
    bool succeeded = true;
    struct table made = {0};
    addenda_add_activity(&run->child, model);
    LIST_EACH (process, model->processes) {
        succeeded &= stored_append(*process);
        if (run->cctlib_prefix)
            succeeded &= write_cctlib_file(model, &made, run->cctlib_prefix, *process);
    }
    return succeeded;
}

/* A lone profile is named by its file, so its folder need not be listed. */
static bool shares_its_folder(const struct ended_run *run, struct model *model)
{
    if (model->processes.count == 1)
        return false;
    path_list all = {0};
    paths_of_folder(&model->pool, run->folder, &all);
    return all.count > model->processes.count + model->copies.count + model->empty_profiles;
}

static void print_summary(const struct ended_run *run, struct model *model)
{
    if (model->processes.count)
        text_write_summary(stderr, report_build(model, (struct report_options){0}), run->folder,
                           shares_its_folder(run, model));
    else
        message_print("this run left no profile in %s", run->folder);
}

static void print_job_summary(const struct ended_run *run, const struct table *runs)
{
    struct model model = {0};
    path_list files = {0};
    paths_of_runs(&model.pool, run->folder, runs, &files);
    read_profiles(run, &files, &model);
    print_summary(run, &model);
    model_release(&model);
}

static void point_to_profiles(const struct ended_run *run, const struct job *job)
{
    message_print("rank %" PRIu32 " has ended; a summary follows if all %" PRIu32
                  " do, and 'redspy report' reads %s at any time",
                  job->rank, job->ranks, run->folder);
}

/*
 * A launcher kills the job as soon as one rank exits with a failure, so ranks wait for the summary,
 * unless they have crashed. There may never be a last rank, if some are killed, unprofiled or write
 * elsewhere: the first then says where the profiles are.
 */
static void await_summary(const struct ended_run *run, const struct job *job,
                          const struct job_signing *signing, const struct model *model)
{
    bool crashed = false, signalled = false, first = signing->turn == JOB_FIRST;
    LIST_EACH (process, model->processes) {
        crashed |= !(*process)->complete;
        signalled |= (*process)->signal != 0;
    }
    if (first && (crashed || signalled))
        point_to_profiles(run, job);
    if (!crashed && !job_await(job, signing) && first && !signalled)
        point_to_profiles(run, job);
}

/* The last rank speaks for all. */
static void finish_rank(const struct ended_run *run, const struct job *job, struct model *model)
{
    struct job_signing signing = job_sign(&model->pool, job, run->folder, run->id);
    if (signing.turn == JOB_LAST) {
        if (!run->quiet)
            print_job_summary(run, &signing.runs);
        job_dismiss(&signing);
    } else if (!run->quiet && signing.turn == JOB_ALONE) {
        print_summary(run, model);
    } else if (!run->quiet) {
        await_summary(run, job, &signing, model);
    }
}

const char *finish_new_run_id(struct pool *pool)
{
    uint64_t id;
    if (getrandom(&id, sizeof id, 0) != sizeof id)
        message_fail("cannot start a run: %s", strerror(errno));
    return pool_format(pool, "%016" PRIx64, id);
}

enum status finish_run(const struct ended_run *run)
{
    signal(SIGXFSZ, SIG_IGN); /* the program's file-size limit is ours too */
    struct model model = {0};
    struct job job;
    bool is_rank = run->id && !run->is_alone && job_find(&job);
    if (!run->quiet)
        progress_start();
    bool succeeded = read_own_profiles(run, is_rank, &model);
    succeeded &= store_results(run, &model);
    if (is_rank)
        finish_rank(run, &job, &model);
    else if (!run->quiet)
        print_summary(run, &model);
    progress_stop();
    model_release(&model);
    return succeeded ? STATUS_OK : STATUS_TROUBLE;
}

static int finish(const struct arguments *arguments)
{
    struct ended_run run = {
        .id = command_flag(arguments, "run"),
        .folder = arguments->operands[0],
        .cctlib_prefix = command_flag(arguments, "cctlib"),
        .quiet = command_flag(arguments, "quiet"),
        .debuginfod = command_flag(arguments, "debuginfod"),
    };
    if (arguments->operand_count != 1)
        command_refuse(arguments, "give one folder of profiles");
    return (int)finish_run(&run);
}

static const struct flag flags[] = {
    {"run", 0, "ID", "only this run, as its profiles' first lines name it"},
    {"quiet", 'q', NULL, "print no summary"},
    {"cctlib", 0, "PREFIX", "also write CCTLib reports to PREFIX<host><pid>"},
    LOAD_FLAG_DEBUGINFOD,
    {0},
};

const struct command finish_command = {
    .name = "finish",
    .operands = "FOLDER",
    .summary = "Store a run's symbols and print its summary, as happens when it ends",
    .flags = flags,
    .run = finish,
};
