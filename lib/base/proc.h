/*
 * The files of /proc that describe this process. In a session.
 *
 * Opening a file takes the lowest free number for a moment, which another thread of the host could
 * notice. So they stay open in a process that has a descriptor or a thread of ours anyway.
 */
#ifndef REDSPY_BASE_PROC_H
#define REDSPY_BASE_PROC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum proc_file {
    PROC_PAGEMAP,
    PROC_MAPS,
    PROC_SMAPS,
    PROC_STATM,
    PROC_CLEAR_REFS,    /* only for writing */
    PROC_STATUS,        /* of the main thread: says nothing of memory once that has exited */
    PROC_THREAD_STATUS, /* of the caller, so never to be held */
    PROC_FILES
};

/* Keeps the file open until the matching release. Returns whether it could be opened. */
bool proc_hold(enum proc_file file);
void proc_release(enum proc_file file);

/* Holds it for as long as the process lives, unless descriptors are scarce. */
void proc_keep_open(enum proc_file file);

/*
 * Opens all that can be held, and guards them, for a process that may not be able to later: a
 * change of user makes them root's, and a new root has no /proc. Its forked children go without.
 */
void proc_keep_all(void);

/* Closes what a fork has inherited, which describes the parent. */
void proc_restart_in_child(void);

/* Opens the file if need be. Returns the bytes read or written, or a negative errno value. */
long proc_read(enum proc_file file, void *bytes, size_t capacity, uint64_t offset);
long proc_control(enum proc_file file, unsigned long request, void *argument);
long proc_write(enum proc_file file, const char *text);

struct proc_status {
    bool known, is_zombie;
    uint64_t threads, filters, rss_bytes, peak_rss_bytes; /* 0 where the file does not say */
};

struct proc_status proc_read_status(enum proc_file file);

#endif
