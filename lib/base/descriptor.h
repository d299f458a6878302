/*
 * Files of our own inside the host's descriptor table. They sit at high numbers, close on exec,
 * and are recognised by inode, since the host may close or replace any descriptor.
 *
 * Call these in a session, and use a descriptor's number only between descriptors_lock and
 * descriptors_unlock: the dup2 hook takes the same lock.
 *
 * The kernel opens a file at the lowest free number, so that is ours for a moment. A helper task
 * with a table of its own would avoid that, but starts with a copy of the host's: a socket that the
 * host closed meanwhile would stay in its epoll set. So open seldom, and before threads start.
 */
#ifndef REDSPY_BASE_DESCRIPTOR_H
#define REDSPY_BASE_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

struct descriptor {
    int number;
    bool open;
    dev_t device;
    ino_t inode;
};

void descriptors_lock(void);
void descriptors_unlock(void);

/* Whether the limit on open files is high enough for the host not to miss a few. */
bool descriptors_are_plenty(void);

/* These return 0 or a negative errno value. A new file gets mode 0600. Opening never blocks. */
int descriptor_open(struct descriptor *descriptor, const char *path, int flags);
int descriptor_open_in(struct descriptor *descriptor, int folder, const char *path, int flags);
int descriptor_duplicate(struct descriptor *descriptor, int number);

/* Whether the number still stands for the file that was opened; if so, fills in *status. */
bool descriptor_is_intact(const struct descriptor *descriptor, struct stat *status);

/* Closes it, unless the number has become the host's. */
void descriptor_close(struct descriptor *descriptor);

/* Marks a static descriptor, for good, as one that could not be opened again. */
void descriptor_guard(const struct descriptor *descriptor);

/* The lowest of those in a range of numbers. Lock-free, and needs no session. */
bool descriptors_find_guarded(unsigned first, unsigned last, unsigned *number);

#endif
