#include "report/text.h"

#include <string.h>

#include "report/sections.h"
#include "report/text_account.h"
#include "report/text_run.h"

static void write_sections(const struct terminal *terminal)
{
    for (size_t i = 0; i < section_count; i++)
        if (section_table[i].write_text)
            section_table[i].write_text(terminal);
}

void text_write(FILE *out, const struct report *report)
{
    struct terminal terminal = terminal_open(out, report, false);
    write_sections(&terminal);
}

void text_write_snapshots(FILE *out, const struct report *report)
{
    struct terminal terminal = terminal_open(out, report, false);
    text_overview(&terminal);
    text_account_snapshots(&terminal);
}

/* So that the line can be pasted into a shell. */
static void write_quoted(FILE *out, struct pool *pool, const char *path)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    const char *quote = path[strspn(path, plain)] ? "'" : "";
    fprintf(out, "%s%s", quote, *path == '-' ? "./" : "");
    for (char *rest = pool_copy(pool, path); rest;) {
        phrase_write(out, strsep(&rest, "'"));
        fputs(rest ? "'\\''" : quote, out);
    }
}

void text_write_summary(FILE *out, const struct report *report, const char *folder, bool shared)
{
    struct terminal terminal = terminal_open(out, report, true);
    write_sections(&terminal);
    struct model *model = report->model;
    bool one = model->processes.count == 1;
    fprintf(out, "%sredspy: for the full report, run%s %s ", terminal.dim, terminal.plain,
            shared ? "cd" : "redspy report");
    write_quoted(out, &model->pool, one ? model->processes.items[0]->file_name : folder);
    fputs(shared ? " && redspy report\n" : "\n", out);
}
