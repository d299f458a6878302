/*
 * Watches a run's processes from outside, on a thread of the command: it glimpses their large
 * blocks, and keeps snapshots for those that may end without one, by a crash, a kill or a raw
 * system call.
 */
#ifndef REDSPY_WATCH_WATCHER_H
#define REDSPY_WATCH_WATCHER_H

#include <pthread.h>
#include <sys/types.h>

#include "base/table.h"
#include "watch/outside.h"
#include "watch/remote.h"

enum { WATCHER_KEPT_SNAPSHOTS = 3 };

/* What was seen of one process image. */
struct watched_image {
    pid_t pid, parent_pid;
    double start_ms; /* since the epoch, as its profile has it */
    double seen_ms;  /* when it was last there, by its own clock */
    bool has_ended, may_exit_raw;
    int status; /* as wait gives it, or -1 if the kernel has not told */
    word_list command;
    struct table blocks; /* watch/glimpses.h */
    /* By time: the highest of the earlier ones, and the last two. Any may have no lines. */
    struct outside_snapshot snapshots[WATCHER_KEPT_SNAPSHOTS];

    struct remote *remote;
    double snapshot_due_ms;
    int pidfd; /* until the status is known; or -1 */
};

struct watcher {
    struct pool pool;
    LIST(struct watched_image *) images; /* to be read once it has stopped */

    pid_t child;
    double budget, tolerance;
    bool runs, stops;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stop_asked;
};

/* Signals must be blocked. It follows the settings in the environment, and may do nothing. */
void watcher_start(struct watcher *watcher, pid_t child);
void watcher_stop(struct watcher *watcher);

/* As the environment sets it. */
double watcher_tolerance(void);

#endif
