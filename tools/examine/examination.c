#include "examine/examination.h"

#include <string.h>

#include "base/clock.h"
#include "base/crew.h"
#include "examine/python.h"
#include "examine/walk/walk.h"
#include "watch/remote.h"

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

/* Not by its path, which may mean nothing outside the process's container. */
static struct examined_module *module_of(const struct examination *examination, json_t *record)
{
    const char *build_id = json_string_value(json_object_get(record, "build_id"));
    LIST_EACH (module, examination->modules)
        if (record &&
            module->bias == (uintptr_t)json_integer_value(json_object_get(record, "bias")) &&
            (!build_id || !module->binary->build_id || !strcmp(build_id, module->binary->build_id)))
            return module;
    return NULL;
}

static struct examined_frame *frame_at(struct examination *examination, uint32_t point)
{
    struct module_place place = remote_place(examination->source, point);
    void **module = table_slot(&examination->model.pool, &examination->modules_by_id,
                               &place.module_id, sizeof place.module_id);
    if (!*module && place.module_id) {
        json_t *record = remote_place_record(examination->source, &place);
        *module = module_of(examination, record);
        json_decref(record);
    }
    struct examined_frame *frame = POOL_NEW(&examination->model.pool, struct examined_frame);
    *frame = (struct examined_frame){*module, place.offset};
    return frame;
}

context_id examination_step_out(struct examination *examination, context_id context,
                                struct examined_frame *frame)
{
    struct tree_node node = examination->source->read_frame(examination->source, context);
    void **known = table_slot(&examination->model.pool, &examination->frames_by_point, &node.point,
                              sizeof node.point);
    *known = *known ? *known : frame_at(examination, node.point);
    *frame = *(struct examined_frame *)*known;
    return node.parent > TREE_PARTIAL_ROOT ? node.parent : 0;
}

size_t examination_crew_size(const struct examination *examination, uint64_t bytes)
{
    enum { BYTES_FOR_A_MEMBER = 4 << 20 };
    return examination->allows_threads ? crew_size(bytes / BYTES_FOR_A_MEMBER) : 1;
}

bool examination_is_overdue(const struct examination *examination)
{
    return examination->deadline_ms > 0 && clock_now_ms() > examination->deadline_ms;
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
