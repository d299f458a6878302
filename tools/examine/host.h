/* Examines the process that started this command, and waits for it: lib/measure/request.h. */
#ifndef REDSPY_EXAMINE_HOST_H
#define REDSPY_EXAMINE_HOST_H

/* `address` is that of its request, in hexadecimal. Returns the exit status. */
int host_examine(const char *address);

/* If memory runs short it is this process that must go, and without leaving a core file. */
void host_yield(void);

#endif
