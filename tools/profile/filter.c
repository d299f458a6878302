#include "profile/filter.h"

#include <string.h>

#include "profile/lines.h"
#include "profile/parsers.h"

struct pass {
    struct record_filter *selection;
    struct record record;
    FILE *out;
    bool names_any, names_wanted; /* of the record in hand */
};

static void judge_context(json_t *holder, void *state)
{
    struct pass *pass = state;
    struct record record = pass->record;
    record.json = holder;
    const struct context *context = record_context(record);
    pass->names_any = true;
    pass->names_wanted |= context && context->index < pass->selection->context_count &&
                          pass->selection->wanted[context->index];
}

static const char *copy_record(const struct line *line, void *state)
{
    struct pass *pass = state;
    pass->record.json = line->json;
    if (!strcmp(line->type, "module") || !strcmp(line->type, "context"))
        parsers_apply(line->type, pass->record);
    pass->names_any = pass->names_wanted = false;
    lines_each_context(line->json, judge_context, pass);
    pass->selection->kept += pass->names_wanted;
    if (pass->names_any && !pass->names_wanted) {
        pass->selection->dropped++;
    } else {
        fwrite(line->text, 1, line->length, pass->out);
        fputc('\n', pass->out);
    }
    const char *error = pass->record.reading->error.text;
    return *error ? error : NULL;
}

bool filter_copy(struct record_filter *selection, const char *file_name, FILE *out)
{
    FILE *file = lines_open(file_name);
    if (!file)
        return false;
    struct reading reading = {0};
    struct process process = {0};
    struct pass pass = {
        .selection = selection,
        .record = {NULL, "record", selection->model, &process, &reading.pool, &reading},
        .out = out,
    };
    bool copied = lines_read(file, file_name, copy_record, &pass);
    if (copied)
        fputs("{\"type\":\"notice\",\"message\":\"the profile is filtered: records of other "
              "functions are left out\"}\n",
              out);
    pool_release(&reading.pool);
    fclose(file);
    return copied;
}
