/* Finds profiles in the file system. */
#ifndef REDSPY_PROFILE_PATHS_H
#define REDSPY_PROFILE_PATHS_H

#include <stdbool.h>

#include "base/table.h"

typedef LIST(const char *) path_list;

/* Whether a folder's readers take a file of this name for a profile. */
bool paths_is_profile(const char *file_name);

/* Adds each path that is a file, and the redspy.*.jsonl[.gz] of each that is a folder; no file
 * twice. "-" is standard input. A folder's empty ones are only counted, in `skipped`.
 * Fails, having said why, on a path that is missing or holds no profile. */
bool paths_expand(struct pool *pool, char *const *paths, size_t count, path_list *files,
                  size_t *skipped);

/* Adds the profiles in a folder, which may be none. */
void paths_of_folder(struct pool *pool, const char *folder, path_list *files);

/* Adds the profiles in a folder that one run wrote, which may be none. */
void paths_of_run(struct pool *pool, const char *folder, const char *run, path_list *files);

/* The same for the runs whose IDs are keys of a table. */
void paths_of_runs(struct pool *pool, const char *folder, const struct table *runs,
                   path_list *files);

/* The same for a rank that ran here. It spares a large job's file system the other hosts' files. */
void paths_of_rank(struct pool *pool, const char *folder, const char *run, path_list *files);

/* Adds those of the run or job that wrote last, to the current folder or to a folder in
 * it. Fails, having said so, if there is none. */
bool paths_of_newest_run(struct pool *pool, path_list *files);

/* A process that is killed just as it creates its profile must not spoil the others'. */
void paths_drop_empty(path_list *found, size_t *skipped);

#endif
