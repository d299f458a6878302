/* Tells binaries that may end their process by the system call itself, as Go's do. */
#ifndef REDSPY_WATCH_RAW_EXIT_H
#define REDSPY_WATCH_RAW_EXIT_H

#include <stdbool.h>

/* Whether the file holds code that loads the number of exit_group and then makes a system call. */
bool raw_exit_is_in(const char *file_name);

#endif
