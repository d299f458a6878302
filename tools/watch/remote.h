/* Another process, in which the library is loaded, as a source of memory. It is only ever read. */
#ifndef REDSPY_WATCH_REMOTE_H
#define REDSPY_WATCH_REMOTE_H

#include <jansson.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/pool.h"
#include "measure/source.h"

struct remote {
    struct source source;
    int memory, pagemap, smaps;
    uintptr_t tables; /* their address */
    pid_t direct_pid; /* not 0: long reads may go by this, which is twice as fast */
};

/* False, with nothing left open, if it may not be read or the library has not started in it. */
bool remote_open(struct remote *remote, pid_t pid);

/* From files of its /proc that are open already. Set `tables` and refresh it, if it has any. */
void remote_adopt(struct remote *remote, int memory, int pagemap, int smaps);

/* Reads the tables' header again. False once the image has ended. */
bool remote_refresh(struct remote *remote);

/* Makes any source one of the library's tables at that address. False if they are not this
 * release's. */
bool remote_read_tables(struct source *source, uintptr_t address);

/* Where a point of a calling context is. All zeros if that cannot be read. */
struct module_place remote_place(struct source *source, uint32_t point);

/* The place's line of the profile, or its member "python". NULL if it is no JSON. */
json_t *remote_place_record(struct source *source, const struct module_place *place);

/* For a source's `resize`. */
void *remote_resize(void *memory, size_t bytes);

bool remote_has_page(const struct remote *remote, uintptr_t address); /* in RAM */
void remote_close(struct remote *remote);

/* A file of /proc/PID, opened for reading; or NULL. */
FILE *remote_file(pid_t pid, const char *name);

typedef LIST(const char *) word_list;

word_list remote_command(struct pool *pool, pid_t pid);

#endif
