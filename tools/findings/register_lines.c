#include "findings/register_lines.h"

#include <string.h>

static register_names common_names(struct pool *pool, const register_names *a,
                                   const register_names *b)
{
    register_names common = {0};
    LIST_EACH (name, *a)
        LIST_EACH (other, *b)
            if (*name == *other) {
                *LIST_ADD(pool, common) = *name;
                break;
            }
    return common;
}

static void fold(struct pool *pool, struct register_site *sum, const struct register_site *site)
{
    struct register_site before = *sum;
    *sum = (struct register_site){before.thread, before.calls + site->calls,
                                  .context = before.context};
    double share = sum->calls ? (double)site->calls / (double)sum->calls : 0;
    sum->general = before.general + (site->general - before.general) * share;
    sum->x87 = before.x87 + (site->x87 - before.x87) * share;
    sum->simd = before.simd + (site->simd - before.simd) * share;
    LIST_EACH (ours, before.equal)
        LIST_EACH (theirs, site->equal) {
            register_names common = common_names(pool, ours, theirs);
            if (common.count > 1 && sum->equal.count < REGISTERS_IN_ALL)
                *LIST_ADD(pool, sum->equal) = common;
        }
}

static const char *key_of(struct pool *pool, const struct report *report,
                          const struct register_site *site)
{
    const struct frame *own = site->context ? site->context->own : NULL;
    if (!own || report->options.all)
        return pool_format(pool, "%p", (const void *)site);
    return own->file && own->line ? pool_format(pool, "%s:%u", own->file, own->line)
                                  : pool_format(pool, "%p", (const void *)site->context->location);
}

const struct register_lines *register_lines_build(const struct report *report)
{
    struct pool *pool = &report->model->pool, scratch = {0};
    struct register_lines *all = POOL_NEW(pool, struct register_lines);
    struct table by_line = {0}, threads = {0};
    LIST_EACH (process, report->model->processes)
        LIST_EACH (site, (*process)->registers) {
            const char *key = key_of(&scratch, report, *site);
            void **slot = table_slot(&scratch, &by_line, key, strlen(key));
            struct register_line *line = *slot;
            if (line) {
                fold(pool, &line->sum, *site);
                line->one_path &= line->sum.context == (*site)->context;
            } else {
                line = *slot = *LIST_ADD(pool, all->lines) = POOL_NEW(pool, struct register_line);
                *line = (struct register_line){**site, *process, 0, true};
            }
            const uint64_t thread[] = {(uintptr_t)line, (*process)->index, (*site)->thread};
            size_t known = threads.count;
            table_slot(&scratch, &threads, thread, sizeof thread);
            line->threads += threads.count - known;
        }
    pool_release(&scratch);
    return all;
}
