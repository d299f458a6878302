/* Reads many profiles into a model, on several threads. */
#ifndef REDSPY_PROFILE_BATCH_H
#define REDSPY_PROFILE_BATCH_H

#include "profile/paths.h"
#include "profile/reader.h"

/* The model and the messages are those of reading them one after another. With `go_on`, a bad
 * profile is only left out. Returns whether all were good. Each profile is a step of progress. */
bool batch_read(struct model *model, const path_list *files, enum reader_depth depth, bool go_on);

#endif
