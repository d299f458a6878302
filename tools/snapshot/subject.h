/*
 * What `redspy snapshot` looks into: a running process or a core file. Its source faults in
 * nothing: a page that is not there is read from its file, or is zeros.
 */
#ifndef REDSPY_SNAPSHOT_SUBJECT_H
#define REDSPY_SNAPSHOT_SUBJECT_H

#include <sys/types.h>

#include "base/table.h"
#include "measure/request.h"
#include "watch/remote.h"

struct subject_mapping {
    uintptr_t start, end;
    uint64_t offset, inode, rss_bytes;
    const char *path;      /* as the process knows it, or a name such as "[heap]", or "" */
    const char *file_name; /* by which we can open the very file; NULL until that is checked */
    bool is_data;          /* private, writable and of no file */
};

/* A thread's stack as it was when its registers were read. */
struct frozen_stack {
    uintptr_t start;
    size_t bytes;
    const char *copy;
};

/* Starts zeroed. */
struct subject {
    struct source source;
    struct pool pool;

    /* Whoever opens it fills in these, and then calls subject_begin. */
    struct source *memory; /* of which only `read` and `read_states` are used */
    const char *smaps;
    const char *root;       /* "" unless its files lie under another */
    const char *executable; /* a name for that file, if its path will not do */
    uintptr_t entry;        /* an address in the executable */
    pid_t pid, parent_pid;
    word_list command;
    LIST(struct thread_registers) threads;
    LIST(struct frozen_stack) stacks;
    LIST(const char *) notices;
    const char *doubt; /* why findings may be missing, or NULL */
    bool is_running;
    double stopped_ms; /* the longest that any thread was */

    LIST(struct subject_mapping) mappings; /* by address */
    uint64_t rss_bytes, read_bytes;
    size_t smaps_bytes;
    bool shares_pages; /* with a relative by fork */
    struct table windows;
};

void subject_begin(struct subject *subject);

/* NULL if nothing is mapped there. */
struct subject_mapping *subject_mapping_at(const struct subject *subject, uintptr_t address);

enum page_state subject_page(struct subject *subject, uintptr_t address);

/*
 * The next page of the mapping that may be in RAM, or its end. A vast one is searched only in part.
 */
uintptr_t subject_next_present(struct subject *subject, uintptr_t page,
                               const struct subject_mapping *mapping);

/* From the kernel's struct user_regs_struct. */
struct thread_registers subject_registers(const void *kernel_registers);

/* A record as a line of the profile, without its end. Takes the record. */
const char *subject_line_of(struct pool *pool, json_t *record);

#endif
