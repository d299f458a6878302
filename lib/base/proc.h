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
    PROC_STATUS,        /* of the main thread: says nothing of memory once that has exited */
    PROC_THREAD_STATUS, /* of the caller, so never to be held */
    PROC_FILES
};

/* Keeps the file open until the matching release. Returns whether it could be opened. */
bool proc_hold(enum proc_file file);
void proc_release(enum proc_file file);

/* Holds it for as long as the process lives, unless descriptors are scarce. */
void proc_keep_open(enum proc_file file);

/* Closes what a fork has inherited, which describes the parent. */
void proc_restart_in_child(void);

/* Opens the file if need be. Returns the bytes read, or a negative errno value. */
long proc_read(enum proc_file file, void *bytes, size_t capacity, uint64_t offset);

struct proc_status {
    bool known, is_zombie;
    uint64_t threads, rss_bytes, peak_rss_bytes; /* 0 where the file does not say */
};

struct proc_status proc_read_status(enum proc_file file);

#endif
