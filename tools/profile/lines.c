#include "profile/lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/message.h"
#include "base/phrase.h"
#include "profile/input.h"

enum { MAX_BYTES = LINES_MAX_MIB * 1024 * 1024, CHUNK_BYTES = 32 * 1024 };

struct source {
    FILE *file;
    char *buffer;
    size_t start, end, capacity; /* unread bytes are from start to end */
    size_t number;               /* of the line last read */
    bool terminated;             /* that line has its end */
    struct phrase error;
};

static bool refuse(struct source *source, struct phrase cause)
{
    source->error = cause;
    return false;
}

/* False at the end of the file, and on failure. */
static bool refill(struct source *source)
{
    size_t held = source->end - source->start;
    if (held > MAX_BYTES)
        return refuse(source, phrase_format("the line is longer than the limit of %d MiB; "
                                            "record again with a lower --max-ranges",
                                            LINES_MAX_MIB));
    if (source->start)
        memmove(source->buffer, source->buffer + source->start, held);
    source->start = 0;
    source->end = held;
    if (held + CHUNK_BYTES > source->capacity) {
        size_t capacity = (held < MAX_BYTES / 2 ? 2 * held : MAX_BYTES) + CHUNK_BYTES;
        char *buffer = realloc(source->buffer, capacity);
        if (!buffer)
            return refuse(source, phrase_safe("the line is too long for the memory available"));
        source->buffer = buffer;
        source->capacity = capacity;
    }
    source->end += fread(source->buffer + held, 1, CHUNK_BYTES, source->file);
    if (ferror(source->file))
        return refuse(source,
                      phrase_safe(errno == INPUT_BAD_GZIP
                                      ? "the gzip data is damaged or cut off; copy the file again"
                                      : strerror(errno)));
    return source->end > held;
}

static bool next_line(struct source *source, struct line *line)
{
    source->number++;
    const char *newline = NULL;
    size_t searched = 0;
    do {
        size_t held = source->end - source->start;
        if (held > searched)
            newline = memchr(source->buffer + source->start + searched, '\n', held - searched);
        searched = held;
    } while (!newline && refill(source));
    if (source->error.text[0] || !searched)
        return false;

    line->text = source->buffer + source->start;
    line->length = newline ? (size_t)(newline - line->text) : searched;
    source->terminated = newline;
    source->start += line->length + source->terminated;
    if (source->number == 1 && line->length >= 3 && !memcmp(line->text, "\xef\xbb\xbf", 3)) {
        line->text += 3;
        line->length -= 3;
    }
    while (line->length && strchr("\r\t ", line->text[line->length - 1]))
        line->length--;
    return true;
}

static bool next_record_line(struct source *source, struct line *line)
{
    while (next_line(source, line))
        if (line->length)
            return true;
    return false;
}

/* Whether the line just read, which is not JSON, was cut off as it was written. If it was, `line`
 * becomes the record that says so. */
static bool is_torn(struct source *source, struct line *line)
{
    const char *mark = &LINES_MEND[1];
    size_t length = strlen(mark) - 1, number = source->number;
    if (source->terminated && !(next_record_line(source, line) && line->length == length &&
                                !memcmp(line->text, mark, length))) {
        source->number = number;
        return false;
    }
    *line = (struct line){.text = mark, .length = length};
    line->json = json_loadb(mark, length, 0, NULL);
    return true;
}

static bool is_header(const struct line *line)
{
    const char *format = json_string_value(json_object_get(line->json, "format"));
    return line->type && !strcmp(line->type, "header") && format &&
           !strcmp(format, "redspy-profile");
}

static bool parse(struct source *source, struct line *line, bool first)
{
    json_error_t error;
    line->json = json_loadb(line->text, line->length, 0, &error);
    if (!line->json && json_error_code(&error) == json_error_stack_overflow)
        return refuse(source, phrase_format("values are nested deeper than the limit of %d",
                                            JSON_PARSER_MAX_DEPTH));
    if (!line->json && !first && !is_torn(source, line))
        return refuse(
            source,
            phrase_format(
                "damaged record: %s; the lines before it, which 'head -n %zu' gives, can be read",
                error.text, source->number - 1));
    line->type = json_string_value(json_object_get(line->json, "type"));
    const char *compression = first ? input_compression(line->text, line->length) : NULL;
    if (compression)
        return refuse(
            source, phrase_format("the file is compressed with %s; unpack it first", compression));
    if (first && !is_header(line))
        return refuse(source, phrase_safe("not a redspy profile, which is UTF-8 text that starts "
                                          "with a header record"));
    if (!line->type)
        return refuse(source, phrase_safe("damaged record: it has no \"type\""));
    return true;
}

static bool visit_source(struct source *source, line_visitor *visit, void *state)
{
    struct line line;
    bool first = true;
    for (; !source->error.text[0] && next_record_line(source, &line); first = false) {
        bool parsed = parse(source, &line, first);
        line.number = source->number;
        const char *cause = parsed ? visit(&line, state) : NULL;
        if (cause)
            refuse(source, phrase_safe(cause));
        json_decref(line.json);
    }
    free(source->buffer);
    if (first && !source->error.text[0]) {
        source->number = 1;
        refuse(source, phrase_safe("the file is empty; delete it, or profile again"));
    }
    return !source->error.text[0];
}

static bool complain(const char *file_name, size_t number, struct phrase cause)
{
    message_print("%s:%zu: %s", file_name, number, cause.text);
    return false;
}

bool lines_read(FILE *file, const char *file_name, line_visitor *visit, void *state)
{
    struct source source = {.file = file};
    return visit_source(&source, visit, state) || complain(file_name, source.number, source.error);
}

static const char *keep_line(const struct line *line, void *state)
{
    struct parsed_lines *parsed = state;
    *LIST_ADD(&parsed->pool, parsed->lines) =
        (struct line){.number = line->number, .json = json_incref(line->json), .type = line->type};
    return NULL;
}

bool lines_parse(const char *file_name, struct parsed_lines *parsed)
{
    struct source source = {.file = fopen(file_name, "re")};
    if (!source.file)
        return false;
    arena_enter(&parsed->pool);
    bool succeeded = visit_source(&source, keep_line, parsed);
    arena_leave();
    fclose(source.file);
    return succeeded;
}

bool lines_visit(const struct parsed_lines *parsed, const char *file_name, line_visitor *visit,
                 void *state)
{
    LIST_EACH (line, parsed->lines) {
        const char *cause = visit(line, state);
        if (cause)
            return complain(file_name, line->number, phrase_safe(cause));
    }
    return true;
}

FILE *lines_open(const char *file_name)
{
    FILE *file = input_open(file_name);
    if (!file)
        message_print("cannot read %s: %s", file_name, strerror(errno));
    return file;
}

void lines_each_context(json_t *value, void (*visit)(json_t *holder, void *state), void *state)
{
    if (json_is_integer(json_object_get(value, "context")))
        visit(value, state);
    for (void *member = json_object_iter(value); member;
         member = json_object_iter_next(value, member))
        lines_each_context(json_object_iter_value(member), visit, state);
    for (size_t i = 0; i < json_array_size(value); i++)
        lines_each_context(json_array_get(value, i), visit, state);
}
