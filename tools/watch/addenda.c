#include "watch/addenda.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"
#include "profile/process.h"
#include "profile/scan.h"
#include "profile/stored.h"
#include "symbols/runtime.h"
#include "watch/glimpses.h"
#include "watch/raw_exit.h"

/* The library itself leaves a profile of a process that holds half of this. */
enum { LARGE_BYTES = 32 << 20, WEIGHTY_BYTES = 1 << 20 };

static bool is_image_of(const struct watched_image *image, const struct process *process)
{
    return process->pid == (uint64_t)image->pid && fabs(process->start_ms - image->start_ms) < 0.01;
}

static const struct watched_image *image_of(const struct child_end *child,
                                            const struct process *process)
{
    LIST_EACH (image, child->watcher.images)
        if (is_image_of(*image, process))
            return *image;
    return NULL;
}

static void append(const char *file_name, const char *lines)
{
    if (!stored_append_lines(file_name, lines))
        message_print("cannot add to %s: %s", file_name, strerror(errno));
}

/* ---- Endings */

static const char *snapshots_after(struct pool *pool, const struct watched_image *image,
                                   double time_ms)
{
    const char *lines = "";
    for (size_t i = 0; image && i < WATCHER_KEPT_SNAPSHOTS; i++)
        if (image->snapshots[i].lines && image->snapshots[i].time_ms > time_ms)
            lines = pool_format(pool, "%s%s", lines, image->snapshots[i].lines);
    return lines;
}

static const char *death_line(struct pool *pool, int signal, double time_ms,
                              uint64_t peak_rss_bytes, bool complete)
{
    return pool_format(
        pool,
        "{\"type\":\"death\",\"signal\":%d,\"time_ms\":%.3f,\"peak_rss_bytes\":%s,\"complete\":%s}"
        "\n",
        signal, time_ms,
        peak_rss_bytes == MODEL_UNKNOWN ? "null" : pool_format(pool, "%" PRIu64, peak_rss_bytes),
        complete ? "true" : "false");
}

static int signal_of(const struct watched_image *image)
{
    return image && image->status >= 0 && WIFSIGNALED(image->status) ? WTERMSIG(image->status) : 0;
}

static const char *doubt_of_end(const struct watched_image *image)
{
    return image->status >= 0 ? ""
                              : "{\"type\":\"notice\",\"topic\":\"subject\",\"message\":\"a "
                                "process is taken to have exited by the system call itself, but "
                                "this kernel does not tell whether it was killed\"}\n";
}

/* Otherwise an exit that left no end means that the profile could not be written. */
static bool may_have_exited_raw(const struct process *process)
{
    LIST_EACH (module, process->modules)
        if (!runtime_is_libc(module->binary) && raw_exit_is_in(module->binary->file_name))
            return true;
    return false;
}

static bool is_childs_last_image(const struct child_end *child, const struct model *model,
                                 const struct process *process)
{
    LIST_EACH (other, model->processes)
        if ((*other)->pid == process->pid && (*other)->start_ms > process->start_ms)
            return false;
    return process->pid == (uint64_t)child->pid;
}

static const char *ending_of(struct pool *pool, const struct child_end *child,
                             const struct model *model, const struct process *process)
{
    const struct watched_image *image = image_of(child, process);
    bool is_child = is_childs_last_image(child, model, process);
    int signal =
        is_child && WIFSIGNALED(child->status) ? WTERMSIG(child->status) : signal_of(image);
    if (process->complete || (process->has_end && !signal) ||
        !(is_child || (image && image->has_ended)))
        return NULL;

    const struct scan_records *scan = process->scan;
    double last_ms =
        scan && scan->contents.count ? scan->contents.items[scan->contents.count - 1]->time_ms : 0;
    const char *lines = snapshots_after(pool, image, last_ms);
    bool exited_raw = !signal && ((image && image->may_exit_raw) || may_have_exited_raw(process));
    if (!signal && !exited_raw)
        return *lines ? lines : NULL;
    uint64_t own_bytes = image ? image->snapshots[WATCHER_KEPT_SNAPSHOTS - 1].own_bytes : 0;
    bool knows_peak = is_child && model->processes.count == 1 && child->peak_rss_bytes > own_bytes;
    return pool_format(
        pool, "%s%s%s", lines, is_child ? "" : doubt_of_end(image),
        death_line(pool, signal, is_child ? child->time_ms - process->start_ms : image->seen_ms,
                   knows_peak ? child->peak_rss_bytes - own_bytes : MODEL_UNKNOWN, exited_raw));
}

static bool has_profile(const struct model *model, const struct watched_image *image)
{
    LIST_EACH (process, model->processes)
        if (is_image_of(image, *process))
            return true;
    return false;
}

bool addenda_make_profile(struct pool *pool, const struct watched_image *image, const char *folder,
                          const char *run, json_t *settings, const char *lines)
{
    struct utsname names = {0};
    uname(&names);
    json_t *command = json_array();
    LIST_EACH (word, image->command)
        json_array_append_new(command, json_string(*word));
    json_t *header =
        json_pack("{ss ss si ss ss si si ss sf so so}", "type", "header", "format",
                  "redspy-profile", "version", PROCESS_FORMAT_VERSION, "redspy", REDSPY_VERSION,
                  "host", names.nodename, "pid", image->pid, "parent_pid", image->parent_pid, "run",
                  run, "start_ms", image->start_ms, "command", command, "settings", settings);
    const char *name = pool_format(pool, "%s/redspy.%s.%d.%.0f.jsonl", folder,
                                   basename(names.nodename), image->pid, image->start_ms);
    int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool made = file >= 0 && !json_dumpfd(header, file, JSON_COMPACT) &&
                write(file, "\n", 1) == 1 && stored_append_lines(name, lines);
    if (!made)
        message_print("cannot write %s: %s", name, strerror(errno));
    if (file >= 0)
        close(file);
    json_decref(header);
    return made;
}

static void make_profile(struct pool *pool, const struct watched_image *image, const char *folder,
                         const char *run)
{
    const char *death = image->may_exit_raw
                            ? pool_format(pool, "%s%s", doubt_of_end(image),
                                          death_line(pool, signal_of(image), image->seen_ms,
                                                     MODEL_UNKNOWN, !signal_of(image)))
                            : "";
    addenda_make_profile(pool, image, folder, run, json_pack("{sb}", "scan", true),
                         pool_format(pool, "%s%s", snapshots_after(pool, image, 0), death));
}

bool addenda_add_endings(const struct child_end *child, const struct model *model,
                         const char *folder, const char *run)
{
    struct pool pool = {0};
    bool added = false;
    LIST_EACH (process, model->processes) {
        const char *lines = ending_of(&pool, child, model, *process);
        if (lines)
            append((*process)->file_name, lines);
        added |= lines != NULL;
    }
    LIST_EACH (each, child->watcher.images) {
        const struct watched_image *image = *each;
        uint64_t listed_bytes = image->snapshots[WATCHER_KEPT_SNAPSHOTS - 1].listed_bytes;
        if (image->has_ended &&
            listed_bytes >= (image->may_exit_raw ? WEIGHTY_BYTES : LARGE_BYTES) &&
            !has_profile(model, image)) {
            make_profile(&pool, image, folder, run);
            added = true;
        }
    }
    pool_release(&pool);
    return added;
}

/* ---- Activity */

static void add_activity(struct model *model, struct process *process,
                         const struct watched_image *image, FILE *out)
{
    LIST_EACH (contents, process->scan->contents) {
        uint64_t block = (*contents)->block;
        const struct glimpsed *seen = table_find(&image->blocks, &block, sizeof block);
        if (!seen || scan_activity_of(process, block))
            continue;
        struct activity activity = {block,
                                    seen->looks,
                                    seen->zero_looks,
                                    seen->uniform_looks,
                                    glimpses_most_changes(seen),
                                    seen->first_ms,
                                    seen->last_ms,
                                    seen->changed_ms};
        scan_add_activity(&model->pool, process, activity);
        fprintf(out,
                "{\"type\":\"activity\",\"block\":%" PRIu64 ",\"looks\":%" PRIu64
                ",\"zero_looks\":%" PRIu64 ",\"uniform_looks\":%" PRIu64 ",\"changes\":%" PRIu64
                ",\"first_ms\":%.3f,\"last_ms\":%.3f,\"changed_ms\":%s}\n",
                block, activity.looks, activity.zero_looks, activity.uniform_looks,
                activity.changes, activity.first_ms, activity.last_ms,
                isnan(activity.changed_ms) ? "null"
                                           : phrase_format("%.3f", activity.changed_ms).text);
    }
}

void addenda_add_activity(const struct child_end *child, struct model *model)
{
    LIST_EACH (process, model->processes) {
        const struct watched_image *image = (*process)->scan ? image_of(child, *process) : NULL;
        char *lines = NULL;
        size_t bytes = 0;
        FILE *out = image ? open_memstream(&lines, &bytes) : NULL;
        if (!out)
            continue;
        add_activity(model, *process, image, out);
        if (!fclose(out) && bytes && (*process)->complete)
            append((*process)->file_name, lines);
        free(lines);
    }
}
