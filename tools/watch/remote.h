/* Another process, in which the library is loaded, as a source of memory. It is only ever read. */
#ifndef REDSPY_WATCH_REMOTE_H
#define REDSPY_WATCH_REMOTE_H

#include <stdio.h>
#include <sys/types.h>

#include "measure/source.h"

struct remote {
    struct source source;
    int memory, pagemap, smaps;
    uintptr_t tables; /* their address */
};

/* False, with nothing left open, if it may not be read or the library has not started in it. */
bool remote_open(struct remote *remote, pid_t pid);

/* From files of its /proc that are open already. Set `tables` and refresh it, if it has any. */
void remote_adopt(struct remote *remote, int memory, int pagemap, int smaps);

/* Reads the tables' header again. False once the image has ended. */
bool remote_refresh(struct remote *remote);

/* An item of an array to which a pointer among the tables leads. */
bool remote_read_item(struct remote *remote, uintptr_t pointer, size_t index, void *item,
                      size_t bytes);

void remote_close(struct remote *remote);

/* A file of /proc/PID, opened for reading; or NULL. */
FILE *remote_file(pid_t pid, const char *name);

#endif
