/*
 * The profile as a file: created exclusively, and grown only by whole lines. In a session, one
 * caller at a time. A failure is a negative errno value.
 */
#ifndef REDSPY_PROFILE_FILE_H
#define REDSPY_PROFILE_FILE_H

#include <stddef.h>

int file_create(const char *host_name);
int file_append(const char *lines, size_t length);

/* The file's path, or that of the folder if creating it failed. */
const char *file_path(void);

void file_remove(void);
void file_close(void);

#endif
