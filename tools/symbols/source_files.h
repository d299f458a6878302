/* The text of source lines, from the files that debug information names. */
#ifndef REDSPY_SYMBOLS_SOURCE_FILES_H
#define REDSPY_SYMBOLS_SOURCE_FILES_H

#include "profile/model.h"

enum { SOURCE_FILES_MAX_BYTES = 16 << 20, SOURCE_FILES_MAX_LINE = 240 };

struct source_files {
    double run_ms; /* when the first process started, since the epoch */
    struct pool pool;
    struct table by_path;
};

/* The model's symbols must have been resolved. */
struct source_files source_files_open(const struct model *model);

/* "the build" if the file is newer than a binary that was made from it, else "the run" if it is
 * newer than that, else NULL. Its lines may then have moved. */
const char *source_files_changed_since(struct source_files *files, const char *path);

/* Lines count from 1, are cut at SOURCE_FILES_MAX_LINE bytes, and last until the files are closed.
 * NULL unless the path is absolute and names a readable regular file, within the limit of size,
 * that has not changed since the build or the run: any other could show the wrong line. */
const char *source_files_line(struct source_files *files, const char *path, uint64_t line);

void source_files_close(struct source_files *files);

#endif
