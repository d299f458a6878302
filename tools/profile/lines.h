/* A profile as a stream of JSON records, in memory that grows only with the longest line. */
#ifndef REDSPY_PROFILE_LINES_H
#define REDSPY_PROFILE_LINES_H

#include <jansson.h>
#include <stdbool.h>

#include "base/pool.h"

enum { LINES_MAX_MIB = 128 };

/* Appended after a torn line: ends it, and tells readers that it is no damage. */
#define LINES_MEND "\n{\"type\":\"torn\"}\n"

/* All of it lasts until the visitor returns. */
struct line {
    const char *text; /* without the line's end */
    size_t length, number;
    json_t *json;
    const char *type;
};

/* Returns NULL to go on, or what is wrong with the record. */
typedef const char *line_visitor(const struct line *line, void *state);

/* Visits each record. The first is a redspy header, and a line that was cut off as it was written
 * is left out. On failure it has said what is wrong, with the file's name and the line. */
bool lines_read(FILE *file, const char *file_name, line_visitor *visit, void *state);

/* A profile's records, without their text. Starts zeroed. */
struct parsed_lines {
    struct pool pool;
    LIST(struct line) lines;
};

/* Splits lines_read in two. Parsing is silent and safe on any thread; if it fails, as it does for
 * all but plain files, lines_read can take over. Release the pool either way. */
bool lines_parse(const char *file_name, struct parsed_lines *parsed);
bool lines_visit(const struct parsed_lines *parsed, const char *file_name, line_visitor *visit,
                 void *state);

/* NULL once it has said why. */
FILE *lines_open(const char *file_name);

/* Visits each object in a record, at any depth, whose member "context" names a context. */
void lines_each_context(json_t *value, void (*visit)(json_t *holder, void *state), void *state);

#endif
