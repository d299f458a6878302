/* Adds what the watcher saw, and how the command's child ended, to a run's profiles. */
#ifndef REDSPY_WATCH_ADDENDA_H
#define REDSPY_WATCH_ADDENDA_H

#include "profile/model.h"
#include "watch/watcher.h"

struct child_end {
    pid_t pid;
    int status;              /* as wait gives it */
    double time_ms;          /* since the epoch */
    uint64_t peak_rss_bytes; /* its own, or that of a larger descendant */
    struct watcher watcher;  /* stopped */
};

/*
 * For processes that ended without a last snapshot: appends those taken from outside, and the
 * death, making a profile in `folder` if need be. Returns whether the profiles must be read again.
 */
bool addenda_add_endings(const struct child_end *child, const struct model *model,
                         const char *folder, const char *run);

/* A new profile of these lines, after a header that takes the settings. Says so if it fails. */
bool addenda_make_profile(struct pool *pool, const struct watched_image *image, const char *folder,
                          const char *run, json_t *settings, const char *lines);

/* Adds the activity of the blocks that were read, to the model and to its profiles. */
void addenda_add_activity(const struct child_end *child, struct model *model);

#endif
