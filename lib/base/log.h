/*
 * Messages to the user. They go to the standard error that the process started with, and nowhere
 * once the host has put another file in its place.
 */
#ifndef REDSPY_BASE_LOG_H
#define REDSPY_BASE_LOG_H

#include <stddef.h>

#include "base/compiler.h"

void log_start(void);

/* One line, after "redspy: ". Control bytes are shown as '?'. In a session. */
PRINTF_LIKE(1) void log_warn(const char *format, ...);

/* Many programs close stderr on their way out: this keeps a copy for the summary. In a session. */
void log_keep_stream(void);
void log_drop_stream(void);

/* The descriptor that messages go to, or -1. With descriptors_lock held. */
int log_stream(void);

/* Writes a finished line as it is, without calling libc. */
void log_write_line(const char *line, size_t length);

#endif
