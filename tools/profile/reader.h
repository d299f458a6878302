/* Reads profiles into a model. */
#ifndef REDSPY_PROFILE_READER_H
#define REDSPY_PROFILE_READER_H

#include <stdio.h>

#include "profile/lines.h"
#include "profile/model.h"

enum reader_depth {
    READER_EVERYTHING,
    READER_CALL_PATHS, /* only processes, contexts and symbols: memory is not by the record */
};

/* Adds one process. On failure it has said why, and the model holds no part of that process. */
bool reader_read(struct model *model, FILE *file, const char *file_name, enum reader_depth depth);
bool reader_read_file(struct model *model, const char *file_name, enum reader_depth depth);
bool reader_read_parsed(struct model *model, const struct parsed_lines *parsed,
                        const char *file_name, enum reader_depth depth);

#endif
