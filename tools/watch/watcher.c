#include "watch/watcher.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/phrase.h"
#include "watch/glimpses.h"
#include "watch/raw_exit.h"
#include "watch/remote.h"

enum {
    SHORTEST_PAUSE_MS = 15,
    PAUSES_PER_RUN = 64,      /* a pause is at least this part of the time so far */
    PAUSES_PER_GLIMPSES = 50, /* and so many times as long as the glimpses took */
    SNAPSHOTS_PER_RUN = 8,
    FIRST_SNAPSHOT_MS = 1000, /* unless the process may exit raw */
    LEAST_RSS_BYTES = 6 << 20,
    MOST_AT_ONCE = 64,
    BYTES_PER_MS = 2 << 20, /* to foresee a snapshot's cost */
};

/* All that such a process leaves is what is seen from here, so that gets more of the time. */
static const double RAW_EXIT_BUDGET = 0.33;

/* ---- Processes */

struct status {
    uint64_t rss_bytes, peak_bytes;
    pid_t parent_pid;
};

static struct status status_of(pid_t pid)
{
    struct status status = {0};
    FILE *file = remote_file(pid, "status");
    for (char line[256]; file && fgets(line, sizeof line, file);) {
        uint64_t number = strtoull(line + strcspn(line, "\t"), NULL, 10);
        status.parent_pid = strncmp(line, "PPid:", 5) ? status.parent_pid : (pid_t)number;
        status.peak_bytes = strncmp(line, "VmHWM:", 6) ? status.peak_bytes : number * 1024;
        status.rss_bytes = strncmp(line, "VmRSS:", 6) ? status.rss_bytes : number * 1024;
    }
    if (file)
        fclose(file);
    return status;
}

static void attach(struct watcher *watcher, pid_t pid)
{
    size_t attached = 0;
    LIST_EACH (image, watcher->images) {
        if (!(*image)->has_ended && (*image)->pid == pid)
            return;
        attached += !(*image)->has_ended;
    }
    struct status status = status_of(pid);
    struct remote remote;
    if (attached == MOST_AT_ONCE || (pid != watcher->child && status.rss_bytes < LEAST_RSS_BYTES) ||
        !remote_open(&remote, pid))
        return;
    /* A helper that shares a watched image's memory is no process of the program's. */
    LIST_EACH (image, watcher->images)
        if ((*image)->remote->source.tables.started_ns == remote.source.tables.started_ns) {
            remote_close(&remote);
            return;
        }
    struct watched_image *image = *LIST_ADD(&watcher->pool, watcher->images) =
        POOL_NEW(&watcher->pool, struct watched_image);
    *image = (struct watched_image){
        pid, status.parent_pid, (double)remote.source.tables.start_ns / 1e6,
        .may_exit_raw = raw_exit_is_in(phrase_format("/proc/%d/exe", pid).text),
        .remote = POOL_NEW(&watcher->pool, struct remote)};
    *image->remote = remote;
    image->status = -1;
    image->pidfd = image->may_exit_raw ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
    image->snapshot_due_ms = image->may_exit_raw ? 0 : FIRST_SNAPSHOT_MS;
    image->command = remote_command(&watcher->pool, pid);
}

/* From Linux 6.15 on, the kernel tells how another's child ended, once it has been waited for. */
static void ask_status(struct watched_image *image, bool is_last_chance)
{
    enum { INFO_EXIT = 8 };
    struct {
        uint64_t mask, cgroup;
        uint32_t ids[11];
        int32_t status;
    } info = {.mask = INFO_EXIT};
    if (image->pidfd < 0 || !(image->has_ended || is_last_chance))
        return;
    bool refused = ioctl(image->pidfd, _IOWR(0xff, 11, info), &info) < 0;
    image->status = !refused && info.mask & INFO_EXIT ? info.status : -1;
    if (refused || image->status >= 0 || is_last_chance) {
        close(image->pidfd);
        image->pidfd = -1;
    }
}

static void attach_to_descendants(struct watcher *watcher)
{
    struct pool scratch = {0};
    LIST(pid_t) pids = {0};
    *LIST_ADD(&scratch, pids) = watcher->child;
    for (size_t next = 0; next < pids.count; next++) {
        attach(watcher, pids.items[next]);
        glob_t lists = {0};
        glob(phrase_format("/proc/%d/task/*/children", pids.items[next]).text, GLOB_NOSORT, NULL,
             &lists);
        for (size_t i = 0; i < lists.gl_pathc; i++) {
            FILE *list = fopen(lists.gl_pathv[i], "re");
            for (pid_t child; list && fscanf(list, "%d", &child) == 1;) /* NOLINT(cert-err34-c) */
                *LIST_ADD(&scratch, pids) = child;
            if (list)
                fclose(list);
        }
        globfree(&lists);
    }
    pool_release(&scratch);
}

/* ---- Looks */

static void keep(struct watched_image *image, struct outside_snapshot snapshot)
{
    struct outside_snapshot *kept = image->snapshots;
    size_t dropped = kept[1].rss_bytes >= kept[0].rss_bytes ? 0 : 1;
    free(kept[dropped].lines);
    memmove(kept + dropped, kept + dropped + 1,
            (WATCHER_KEPT_SNAPSHOTS - 1 - dropped) * sizeof *kept);
    kept[WATCHER_KEPT_SNAPSHOTS - 1] = snapshot;
}

static void take_snapshot_if_due(const struct watcher *watcher, struct watched_image *image)
{
    double budget = image->may_exit_raw ? RAW_EXIT_BUDGET : watcher->budget,
           began_ms = clock_now_ms();
    if (budget <= 0 || image->seen_ms < image->snapshot_due_ms)
        return;
    struct status status = status_of(image->pid);
    /* What the library has lately read is on record, should the process be killed. */
    const struct tables *tables = &image->remote->source.tables;
    bool is_known = (double)tables->read_ns / 1e6 > image->seen_ms / 2 &&
                    status.rss_bytes <= tables->read_rss_bytes + tables->read_rss_bytes / 8;
    if (!image->may_exit_raw &&
        (is_known || (double)status.rss_bytes / BYTES_PER_MS > budget * image->seen_ms))
        return;
    struct outside_snapshot snapshot = outside_take(
        &image->remote->source,
        (struct outside_request){"periodic", image->seen_ms, watcher->tolerance, status.peak_bytes,
                                 .spares_watched = !image->may_exit_raw});
    if (snapshot.lines && remote_refresh(image->remote))
        keep(image, snapshot);
    else
        free(snapshot.lines);
    image->snapshot_due_ms = image->seen_ms + fmax((clock_now_ms() - began_ms) / budget,
                                                   image->seen_ms / SNAPSHOTS_PER_RUN);
}

/* Returns how long that took, snapshots aside, which have a budget of their own. */
static double look(struct watcher *watcher)
{
    double began_ms = clock_now_ms();
    LIST_EACH (image, watcher->images)
        if (!(*image)->has_ended && ((*image)->has_ended = !remote_refresh((*image)->remote)))
            remote_close((*image)->remote);
    attach_to_descendants(watcher);
    LIST_EACH (each, watcher->images) {
        struct watched_image *image = *each;
        ask_status(image, false);
        if (image->has_ended)
            continue;
        image->seen_ms = clock_now_ms() - (double)image->remote->source.tables.started_ns / 1e6;
        if (watcher->budget > 0)
            glimpses_take(&watcher->pool, &image->blocks, image->remote, image->seen_ms);
    }
    double spent_ms = clock_now_ms() - began_ms;
    LIST_EACH (image, watcher->images)
        if (!(*image)->has_ended)
            take_snapshot_if_due(watcher, *image);
    return spent_ms;
}

/* False once it is to stop. */
static bool pause_until(struct watcher *watcher, double time_ms)
{
    struct timespec until = {(time_t)(time_ms / 1e3), (long)(fmod(time_ms, 1e3) * 1e6)};
    pthread_mutex_lock(&watcher->lock);
    while (!watcher->stops &&
           !pthread_cond_clockwait(&watcher->stop_asked, &watcher->lock, CLOCK_MONOTONIC, &until))
        continue;
    bool goes_on = !watcher->stops;
    pthread_mutex_unlock(&watcher->lock);
    return goes_on;
}

static void *watch(void *argument)
{
    struct watcher *watcher = argument;
    double started_ms = clock_now_ms(), pause_ms = SHORTEST_PAUSE_MS, last_spent_ms = 0;
    /* Pauses vary, so as not to fall in step with the program. One slow look may be a stall. */
    for (unsigned seed = 1; pause_until(
             watcher, clock_now_ms() + pause_ms * (1 + rand_r(&seed) / (2.0 * RAND_MAX)));) {
        double spent_ms = look(watcher);
        pause_ms =
            fmax(fmax(SHORTEST_PAUSE_MS, fmin(spent_ms, last_spent_ms) * PAUSES_PER_GLIMPSES),
                 (clock_now_ms() - started_ms) / PAUSES_PER_RUN);
        last_spent_ms = spent_ms;
    }
    LIST_EACH (image, watcher->images)
        if (!(*image)->has_ended) {
            (*image)->has_ended = !remote_refresh((*image)->remote);
            remote_close((*image)->remote);
        }
    LIST_EACH (image, watcher->images)
        ask_status(*image, true);
    return NULL;
}

/* The library warns of a bad value, and takes the default too. */
static double setting(const char *name, double by_default, double least, double most)
{
    const char *text = getenv(name);
    char *end = NULL;
    double value = text && *text ? strtod(text, &end) : NAN;
    return end && !*end && value >= least && value <= most ? value : by_default;
}

double watcher_tolerance(void)
{
    return setting("REDSPY_TOLERANCE", 0.01, 1e-300, 0.5);
}

void watcher_start(struct watcher *watcher, pid_t child)
{
    *watcher = (struct watcher){.child = child,
                                .budget = setting("REDSPY_BUDGET", 3, 0, 50) / 100,
                                .tolerance = watcher_tolerance(),
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .stop_asked = PTHREAD_COND_INITIALIZER};
    watcher->runs = setting("REDSPY_SCAN", 1, 0, 1) > 0 &&
                    !pthread_create(&watcher->thread, NULL, watch, watcher);
}

void watcher_stop(struct watcher *watcher)
{
    if (!watcher->runs)
        return;
    pthread_mutex_lock(&watcher->lock);
    watcher->stops = true;
    pthread_cond_signal(&watcher->stop_asked);
    pthread_mutex_unlock(&watcher->lock);
    pthread_join(watcher->thread, NULL);
}
