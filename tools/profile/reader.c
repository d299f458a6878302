#include "profile/reader.h"

#include <string.h>

#include "profile/parsers.h"
#include "profile/process.h"
#include "profile/stored.h"

struct reader {
    struct record record;
    enum reader_depth depth;
};

static bool describes_call_paths(const char *type)
{
    static const char *const types[] = {"header", "module", "context", "location", "gap"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (!strcmp(type, types[i]))
            return true;
    return false;
}

static void name_context(json_t *holder, void *state)
{
    struct record record = *(struct record *)state;
    record.json = holder;
    record_context(record);
}

static const char *read_record(const struct line *line, void *state)
{
    const struct reader *reader = state;
    struct record record = reader->record;
    record.json = line->json;
    record.process->records++;
    if (reader->depth == READER_EVERYTHING || describes_call_paths(line->type))
        parsers_apply(line->type, record);
    else
        lines_each_context(line->json, name_context, &record);
    return record.reading->error.text[0] ? record.reading->error.text : NULL;
}

/* From the file, or else from the lines. */
static bool read_process(struct model *model, FILE *file, const struct parsed_lines *parsed,
                         const char *file_name, enum reader_depth depth)
{
    struct process *process = POOL_NEW(&model->pool, struct process);
    process->index = model->processes.count;
    process->file_name = pool_copy(&model->pool, file_name);
    struct reading reading = {0};
    struct reader reader = {{NULL, "record", model, process, &model->pool, &reading}, depth};
    bool read = file ? lines_read(file, file_name, read_record, &reader)
                     : lines_visit(parsed, file_name, read_record, &reader);
    if (read) {
        process_settle(reader.record);
        stored_settle(reader.record);
        *LIST_ADD(&model->pool, model->processes) = process;
    }
    pool_release(&reading.pool);
    return read;
}

bool reader_read(struct model *model, FILE *file, const char *file_name, enum reader_depth depth)
{
    return read_process(model, file, NULL, file_name, depth);
}

bool reader_read_parsed(struct model *model, const struct parsed_lines *parsed,
                        const char *file_name, enum reader_depth depth)
{
    return read_process(model, NULL, parsed, file_name, depth);
}

bool reader_read_file(struct model *model, const char *file_name, enum reader_depth depth)
{
    FILE *file = lines_open(file_name);
    if (!file)
        return false;
    bool read = reader_read(model, file, file_name, depth);
    fclose(file);
    return read;
}
