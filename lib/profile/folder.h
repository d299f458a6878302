/*
 * Where profiles are created, also once the process has given up the right to write there.
 *
 * Before root becomes another user, it makes that user a folder inside the output folder, and
 * keeps it open: the path may lead through places where the user cannot go. In a session, under
 * descriptors_lock. A failure is a negative errno value.
 */
#ifndef REDSPY_PROFILE_FOLDER_H
#define REDSPY_PROFILE_FOLDER_H

#include <limits.h>

#include "base/descriptor.h"

/* Creates a file under a name that is not taken, and gives its path. */
int folder_create_file(struct descriptor *file, char path[PATH_MAX], const char *host_name);

/* Notes which folder the path leads to now. From then on, no other at that path is used. */
void folder_pin(void);

void folder_prepare_for_user(uid_t user);

/* An open folder would be a way out of a new root. */
void folder_close(void);

/* 0 if a program that this process starts now could create a profile. */
int folder_check_for_exec(void);

#endif
