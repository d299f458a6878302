/* A profile's bytes: from a file or standard input, gzipped or not. */
#ifndef REDSPY_PROFILE_INPUT_H
#define REDSPY_PROFILE_INPUT_H

#include <errno.h>
#include <stdio.h>

/* The file name that "-" stands for. */
#define INPUT_STANDARD "(standard input)"

/* The errno of a read that meets damaged or truncated gzip data. */
enum { INPUT_BAD_GZIP = EBADMSG };

/* NULL on failure, with errno set. */
FILE *input_open(const char *file_name);

/* The name of the compression of a file that starts with these bytes, or NULL. */
const char *input_compression(const char *start, size_t length);

#endif
