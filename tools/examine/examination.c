#include "examine/examination.h"

#include <time.h>

#include "examine/python.h"
#include "examine/walk/walk.h"

/* Each does nothing where it finds nothing of its own. */
static void (*const examiners[])(struct examination *examination) = {
    python_examine,
    walk_examine,
};

void examination_run(struct examination *examination)
{
    for (size_t i = 0; i < COUNT_OF(examiners) && !examination->is_complete; i++)
        examiners[i](examination);
}

bool examination_is_overdue(const struct examination *examination)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return examination->deadline_ms > 0 &&
           (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6 > examination->deadline_ms;
}

void examination_write(struct examination *examination, const char *type, json_t *record)
{
    json_t *line = json_pack("{ss}", "type", type);
    json_object_update(line, record);
    json_dumpf(line, examination->out, JSON_COMPACT);
    fputc('\n', examination->out);
    json_decref(line);
    json_decref(record);
}

uint64_t examination_write_type(struct examination *examination, json_t *record)
{
    examination_write(examination, "type", record);
    return examination->type_count++;
}
