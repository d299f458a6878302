/*
 * The profile as a file: created exclusively, and grown only by whole lines. In a session, one
 * caller at a time. A failure is a negative errno value.
 */
#ifndef REDSPY_PROFILE_FILE_H
#define REDSPY_PROFILE_FILE_H

#include <stdbool.h>
#include <stddef.h>

int file_create(const char *host_name);
int file_append(const char *lines, size_t length);

/* The file's path, or that of the folder if creating it failed. */
const char *file_path(void);

void file_remove(void);

/* For a process that may not be able to open it again. */
void file_keep_open(void);

/* Whether a program that this process starts could read it. */
bool file_is_readable(void);

/* A child keeps its parent's file until it has its own, to say so there if it cannot get one. */
void file_restart_in_child(void);
void file_append_to_ancestor(const char *lines, size_t length);

#endif
