#include "findings/work_advice.h"

#include <string.h>

#include "symbols/runtime.h"

/* By kind, and then by whether most of the waste is of the special sort. */
static const struct {
    const char *what, *advice;
} words[WASTES][2] = {
    [SILENT_STORE] = {{"of the bytes stored were there already",
                       "update only what changed, or fill it once"},
                      {"of the values stored were within the tolerance of what was there",
                       "update only what still changes, if that precision will do"}},
    [DEAD_STORE] = {{"of the bytes stored were overwritten before this thread loaded them",
                     "drop the store, clear only what will be read, or keep the value in a local"},
                    {"of the bytes stored were freed before this thread loaded them",
                     "fill only what will be read, unless this wipes a secret"}},
    [REDUNDANT_LOAD] = {{"of the loads got what the same load got in the loop's last turn",
                         "load it into a local before the loop, or add restrict, unless another "
                         "thread may change it"},
                        {"of the loads scan data that has not changed since the last scan",
                         "replace the scan by an index, or keep its result"}},
    [REPEATED_CALL] = {{"had the arguments, memory and result of an earlier call, and no effect",
                        "hoist the call out of its loop, or keep its results"}},
};

/* A static variable's name, or what the line that allocated a block assigns to. */
static const char *name_of(struct pool *pool, struct source_files *files,
                           const struct object *object)
{
    if (object->variable)
        return object->variable->name;
    const struct frame *own = object->context ? object->context->own : NULL;
    const char *text = own && own->file ? source_files_line(files, own->file, own->line) : NULL;
    const char *end = text ? strstr(text, " = ") : NULL, *start = end;
    if (!end || strstr(end + 1, " = ") || !(strstr(end, "alloc") || strstr(end, "new ")))
        return NULL;
    while (start > text && !strchr(" \t*(", start[-1]))
        start--;
    const char *name = pool_format(pool, "%.*s", (int)(end - start), start);
    return *name && !strchr(name, '[') == !strchr(name, ']') ? name : NULL;
}

const char *work_advice_callee(struct pool *pool, const struct work_site *site)
{
    static const char *const variants[] = {"_fma", "_avx", "_evex", "_sse", "_ssse"};
    const frame_list *frames = site->callee ? &site->callee->location->frames : NULL;
    const struct frame *frame = frames && frames->count ? frames->items + frames->count - 1 : NULL;
    const char *name = frame && frame->function ? frame->function : "";
    if (strncmp(name, "__", 2) != 0 || !frame->binary ||
        !(runtime_is_libc(frame->binary) || strstr(frame->binary->path, "/libm.so")))
        return name;
    name += strncmp(name, "__ieee754_", strlen("__ieee754_")) ? 2 : strlen("__ieee754_");
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        if (strstr(name, variants[i]))
            return pool_format(pool, "%.*s", (int)(strstr(name, variants[i]) - name), name);
    return name;
}

void work_advice_for(struct pool *pool, struct source_files *files, struct work_finding *finding)
{
    const struct work_site *site = &finding->site;
    bool is_call = site->kind == REPEATED_CALL, is_special = !is_call && site->special >= 0.5;
    const char *callee = work_advice_callee(pool, site);
    finding->data = name_of(pool, files, &site->object);
    finding->advice = words[site->kind][is_special].advice;
    finding->evidence =
        pool_format(pool, "%s %s%s%s%s%s (sampled: waste seen %s)",
                    phrase_percent(site->fraction).text, is_call ? "of the calls " : "",
                    *callee ? "of " : "", phrase_cut(callee, 60).text, *callee ? " " : "",
                    words[site->kind][is_special].what, phrase_plural(site->samples, "time").text);
}
