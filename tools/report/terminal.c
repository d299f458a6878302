#include "report/terminal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/demangle.h"
#include "symbols/runtime.h"

enum { FUNCTION_WIDTH = 60, FILE_WIDTH = 60, CONTEXT_WIDTH = 80, STACK_LINES = 8 };
enum { LINE_COLUMNS = 96 };

static bool wants_colour(FILE *out)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fileno(out)) && !(refusal && *refusal) &&
           !(terminal && !strcmp(terminal, "dumb"));
}

struct terminal terminal_open(FILE *out, const struct report *report, bool summary)
{
    if (!wants_colour(out))
        return (struct terminal){out, report, summary, "", "", "", "", ""};
    return (struct terminal){out,       report,     summary,    "\033[1m",
                             "\033[2m", "\033[36m", "\033[33m", "\033[0m"};
}

size_t terminal_shown(const struct terminal *terminal, size_t count, size_t in_summary,
                      size_t in_report)
{
    size_t limit = terminal->summary               ? in_summary
                   : terminal->report->options.all ? count
                                                   : in_report;
    return count < limit ? count : limit;
}

void terminal_heading(const struct terminal *terminal, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(terminal->out, "\n%s", terminal->bold);
    vfprintf(terminal->out, format, arguments);
    fprintf(terminal->out, "%s\n", terminal->plain);
    va_end(arguments);
}

/* A long name loses its outer scopes, since the method says most. */
static struct phrase short_function(const char *name)
{
    struct phrase bare = demangle_bare(name);
    const char *rest = bare.text;
    for (const char *colons; strlen(rest) > FUNCTION_WIDTH && (colons = strstr(rest, "::"));)
        rest = colons + 2;
    return phrase_format("%s%s", rest > bare.text ? "...::" : "",
                         phrase_cut(rest, FUNCTION_WIDTH).text);
}

static struct phrase with_place(struct phrase name, const char *file, unsigned line)
{
    if (!file)
        return name;
    struct phrase place = phrase_cut(basename(file), FILE_WIDTH);
    return line ? phrase_format("%s (%s:%u)", name.text, place.text, line)
                : phrase_format("%s (%s)", name.text, place.text);
}

static struct phrase address(const struct binary *binary, uint64_t offset)
{
    if (!binary)
        return phrase_format("0x%" PRIx64, offset);
    return phrase_format("%s+0x%" PRIx64, phrase_cut(binary->name, FILE_WIDTH).text, offset);
}

struct phrase terminal_frame(const struct frame *frame)
{
    if (!frame->function)
        return with_place(address(frame->binary, frame->offset), frame->file, frame->line);
    struct phrase name = short_function(frame->function);
    if (frame->file || !frame->binary || frame->function[0] == '<')
        return with_place(name, frame->file, frame->line);
    return phrase_format("%s (%s)", name.text, address(frame->binary, frame->offset).text);
}

/* One line: the context's own frame, and as many of its callers as fit in about 80 columns. */
static struct phrase terminal_context(const struct context *context)
{
    if (!context)
        return phrase_safe("an unknown place");
    struct phrase line = terminal_frame(context->own);
    const struct frame *end = context->stack.items + context->stack.count;
    for (const struct frame *frame = context->own + 1; frame < end && !frame->fake; frame++) {
        if (runtime_is_plumbing(frame))
            continue;
        struct phrase longer = phrase_format("%s < %s", line.text, terminal_frame(frame).text);
        if (strlen(longer.text) > CONTEXT_WIDTH)
            break;
        line = longer;
    }
    return line;
}

struct phrase terminal_object(const struct object *object)
{
    const struct variable *variable = object->variable;
    if (variable) {
        struct phrase name = variable->name ? phrase_cut(variable->name, FUNCTION_WIDTH)
                                            : address(variable->binary, variable->offset);
        return with_place(phrase_format("static %s", name.text), variable->file, variable->line);
    }
    if (object->kind == OBJECT_UNKNOWN || model_is_known_by_size(object))
        return phrase_safe(object->name ? object->name : "untracked memory");
    if (object->python)
        return phrase_safe("at an unknown line");
    if (object->name)
        return phrase_format("mapping %s", phrase_cut(object->name, FILE_WIDTH).text);
    if (object->merged && !object->context)
        return phrase_safe("many unrelated call paths");
    return phrase_safe(object->kind == OBJECT_HEAP ? "heap block" : "mapping");
}

bool terminal_is_worth_a_line(const struct context *context, const struct frame *frame)
{
    if (frame <= context->own)
        return frame == context->own;
    return frame->fake || runtime_is_openmp(frame->binary) || !runtime_is_plumbing(frame);
}

void terminal_stack(const struct terminal *terminal, const char *label,
                    const struct context *context)
{
    if (terminal->summary || !context) {
        fprintf(terminal->out, "    %s %s\n", label, terminal_context(context).text);
        return;
    }
    const struct report_options *options = &terminal->report->options;
    bool whole = options->all || options->raw_names;
    int indent = (int)strlen(label);
    size_t count = 0;
    LIST_EACH (frame, context->stack) {
        bool goes_without_saying =
            count && frame->fake && !strcmp(frame->function, "<program root>");
        if (!whole && (goes_without_saying || !terminal_is_worth_a_line(context, frame)))
            continue;
        if (whole || count < STACK_LINES)
            fprintf(terminal->out, "    %*s %s%s%s%s\n", indent, count ? "<" : label,
                    count ? terminal->dim : "", terminal_frame(frame).text,
                    frame->inlined ? " [inlined]" : "", count ? terminal->plain : "");
        count++;
    }
    if (!whole && count > STACK_LINES)
        fprintf(terminal->out, "    %*s %s%s%s\n", indent, "<", terminal->dim,
                phrase_plural(count - STACK_LINES, "more frame").text, terminal->plain);
}

struct phrase terminal_named(const struct object *object, struct phrase place)
{
    const char *name = model_expression(object);
    return name ? phrase_format("%s  %s", phrase_cut(name, FUNCTION_WIDTH).text, place.text)
                : place;
}

struct phrase terminal_place(const struct object *object)
{
    if (object->context && object->merged)
        return phrase_format("many call paths through %s",
                             terminal_frame(object->context->own).text);
    return object->context ? terminal_context(object->context) : terminal_object(object);
}

struct phrase terminal_title(const struct object *object)
{
    return terminal_named(object, terminal_place(object));
}

void terminal_note(const struct terminal *terminal, const char *text)
{
    fprintf(terminal->out, "%snote:%s %s\n", terminal->warning, terminal->plain,
            phrase_safe(text).text);
}

void terminal_advice(const struct terminal *terminal, const char *advice)
{
    struct phrase safe = phrase_safe(advice);
    size_t column = 0;
    fputs("   ", terminal->out);
    for (const char *clause = safe.text; *clause;) {
        const char *end = strstr(clause, "; ");
        size_t length = end ? (size_t)(end - clause) + 1 : strlen(clause);
        if (column && column + length > LINE_COLUMNS) {
            fputs("\n   ", terminal->out);
            column = 0;
        }
        fprintf(terminal->out, " %.*s", (int)length, clause);
        column += length + 1;
        clause += length + (end != NULL);
    }
    fputc('\n', terminal->out);
}
