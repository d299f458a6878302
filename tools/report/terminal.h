/* What the sections of a text report write with.
 * Text from a profile or a binary must go through a phrase (base/phrase.h) before it is printed. */
#ifndef REDSPY_REPORT_TERMINAL_H
#define REDSPY_REPORT_TERMINAL_H

#include "base/phrase.h"
#include "findings/report.h"

struct terminal {
    FILE *out;
    const struct report *report;
    /* The end-of-run summary, which fits a screen: a section keeps to about ten lines. */
    bool summary;
    /* Escape sequences, which are empty unless `out` is a terminal that wants colour. */
    const char *bold, *dim, *accent, *warning, *plain;
};

struct terminal terminal_open(FILE *out, const struct report *report, bool summary);

/* How many of `count` items to show. With --all, a report shows every one. */
size_t terminal_shown(const struct terminal *terminal, size_t count, size_t in_summary,
                      size_t in_report);

/* An empty line, then a heading on a line of its own. */
__attribute__((format(printf, 2, 3))) void terminal_heading(const struct terminal *terminal,
                                                            const char *format, ...);

/* "init_grid (heat.c:42)", without parameters or template arguments; else "module+0xoffset". */
struct phrase terminal_frame(const struct frame *frame);
/* "heap block", "mapping", "static table (data.c:7)" or "untracked memory". */
struct phrase terminal_object(const struct object *object);

/* False for the frames of allocators and runtimes, which call paths leave out. */
bool terminal_is_worth_a_line(const struct context *context, const struct frame *frame);
/* "    LABEL  context" on one line in a summary, and otherwise with a line for each caller. */
void terminal_stack(const struct terminal *terminal, const char *label,
                    const struct context *context);

/* Where an object was allocated, or else what it is. */
struct phrase terminal_place(const struct object *object);

/* A place, after what the source calls the object, if that is known. */
struct phrase terminal_named(const struct object *object, struct phrase place);
struct phrase terminal_title(const struct object *object); /* that, with its own place */

/* "note: TEXT", on a line of its own. */
void terminal_note(const struct terminal *terminal, const char *text);

/* Indented, and broken between clauses where it is long. */
void terminal_advice(const struct terminal *terminal, const char *advice);

#endif
