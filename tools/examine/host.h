/* Examines the process that started this command, and waits for it: lib/measure/request.h. */
#ifndef REDSPY_EXAMINE_HOST_H
#define REDSPY_EXAMINE_HOST_H

#include "examine/examination.h"
#include "measure/request.h"

struct request;

/* `address` is that of its request, in hexadecimal. Returns the exit status. */
int host_examine(const char *address);

/* If memory runs short it is this process that must go, and without leaving a core file. */
void host_yield(void);

/* Fills in the blocks, origins and sites. The request's targets and sites are the holder's. */
void host_list_blocks(struct examination *examination, struct source *holder,
                      const struct request *request);

#endif
